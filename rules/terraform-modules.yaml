# Remote Terraform modules. The first row whose pattern is found in a call's `source` describes it.
#
#   matches  a regular expression for the source
#   takes    instead, an input by which any module that is not at hand is recognised
#   switch   inputs that turn the whole module off when they are false
#   checks   for each input that holds pools, the fields whose near misses are reported; `.` is the call itself
#   makes    with no outline, what it brings that cannot be read: `pools`, `cluster` or `karpenter`
#   outline  the resources that it makes, cut down to what bears on scheduling
#
# An outline is Terraform, and is evaluated like a local module, with these differences:
#   - An input, attribute or element that is left out is null. So is `coalesce` of nulls, and `for` takes null as empty.
#   - `inputs = MAP` gives a block all the arguments in a map, `var["name"]` is allowed, and `unknown` is an unknown value.
#   - No type is converted, and a value that is written here is shown at the user's module call or `for_each` key.
#   - The name of a block with `for_each` is shown as the input that could not be worked out.

- matches: terraform-aws-modules/(eks/aws|terraform-aws-eks(\.git)?)/?(\?|$)
  source:
    - terraform-aws-modules/terraform-aws-eks:node_groups.tf
    - https://github.com/terraform-aws-modules/terraform-aws-eks/blob/v17.24.0/modules/node_groups/locals.tf
    - https://github.com/terraform-aws-modules/terraform-aws-eks/blob/v17.24.0/locals.tf
  switch: [create, create_eks]
  checks:
    eks_managed_node_groups.*: &managed [taints, labels, instance_types, capacity_type, ami_type]
    eks_managed_node_group_defaults: *managed
    self_managed_node_groups.*: &self-managed [bootstrap_extra_args, instance_type, ami_type]
    self_managed_node_group_defaults: *self-managed
    fargate_profiles.*: [selectors]
    node_groups.*: [taints, k8s_labels, capacity_type, ami_type]
    worker_groups.*: [kubelet_extra_args]
    worker_groups_launch_template.*: [kubelet_extra_args]
  outline: |
    resource "aws_eks_cluster" "this" {
      name                  = coalesce(var.cluster_name, var.name)
      version               = coalesce(var.kubernetes_version, var.cluster_version)
      region                = var.region
      compute_config        = coalesce(var.compute_config, var.cluster_compute_config)
      remote_network_config = coalesce(var.remote_network_config, var.cluster_remote_network_config)
    }
    module "eks_managed_node_groups" {
      source     = "terraform-aws-modules/eks/aws//modules/eks-managed-node-group"
      for_each   = var.eks_managed_node_groups
      inputs     = merge(var.eks_managed_node_group_defaults, each.value)
      name       = coalesce(each.value.name, each.key)
      subnet_ids = coalesce(each.value.subnet_ids, var.eks_managed_node_group_defaults.subnet_ids, var.subnet_ids)
    }
    module "self_managed_node_groups" {
      source     = "terraform-aws-modules/eks/aws//modules/self-managed-node-group"
      for_each   = var.self_managed_node_groups
      inputs     = merge(var.self_managed_node_group_defaults, each.value)
      name       = coalesce(each.value.name, each.key)
      subnet_ids = coalesce(each.value.subnet_ids, var.self_managed_node_group_defaults.subnet_ids, var.subnet_ids)
    }
    module "fargate_profiles" {
      source   = "terraform-aws-modules/eks/aws//modules/fargate-profile"
      for_each = var.fargate_profiles
      inputs   = merge(var.fargate_profile_defaults, each.value)
    }
    resource "aws_eks_addon" "addons" {
      for_each             = coalesce(var.addons, var.cluster_addons)
      addon_name           = coalesce(each.value.name, each.key)
      configuration_values = each.value.configuration_values
    }

    # Before version 18.
    locals {
      worker = merge({ instance_type = "m4.large", asg_max_size = 3, platform = var.default_platform }, var.workers_group_defaults)
      group = merge(
        { max_capacity = local.worker.asg_max_size, instance_type = local.worker.instance_type },
        { kubelet_extra_args = local.worker.kubelet_extra_args, launch_template_id = local.worker.launch_template_id },
        var.node_groups_defaults,
      )
      workers = flatten([[for group in var.worker_groups : group], [for group in var.worker_groups_launch_template : group]])
    }
    resource "aws_eks_node_group" "node_groups" {
      for_each = { for key, group in var.node_groups : key => merge(local.group, group) }
      node_group_name        = each.value.name
      node_group_name_prefix = each.value.name == null ? coalesce(each.value.name_prefix, "${var.cluster_name}-${each.key}") : null
      labels                 = merge(var.node_groups_defaults.k8s_labels, each.value.k8s_labels)
      taint                  = each.value.taints
      instance_types         = coalesce(each.value.instance_types, each.value.instance_type)
      capacity_type          = each.value.capacity_type
      ami_type               = each.value.ami_type
      scaling_config         = { max_size = each.value.max_capacity }
      disk_size              = coalesce(each.value.disk_size, unknown)
      subnet_ids             = coalesce(each.value.subnets, local.worker.subnets, var.subnets)
      launch_template        = each.value.launch_template_id == null ? null : { id = each.value.launch_template_id }
      user_data              = each.value.create_launch_template == true ? each.value.kubelet_extra_args : null
    }
    resource "outline_eks_pool" "worker_groups" {
      for_each = { for at, group in local.workers : coalesce(group.name, at) => merge(local.worker, group) }
      name     = each.key
      # A group with a launch template may have a mixed instances policy, with other types.
      instance_types = coalesce(each.value.override_instance_types, var.worker_groups_launch_template == null ? each.value.instance_type : unknown)
      image          = each.value.platform
      max_size       = each.value.asg_max_size
      subnet_ids     = coalesce(each.value.subnets, var.subnets)
      user_data = [
        each.value.kubelet_extra_args, each.value.bootstrap_extra_args, each.value.pre_userdata, each.value.additional_userdata,
        each.value.userdata_template_file, each.value.userdata_template_extra_args,
      ]
    }

- matches: //modules/eks-managed-node-group
  source:
    - terraform-aws-modules/terraform-aws-eks:modules/eks-managed-node-group/main.tf
    - terraform-aws-modules/terraform-aws-eks:templates/al2_user_data.tpl
    - terraform-aws-modules/terraform-aws-eks:templates/bottlerocket_user_data.tpl
  switch: [create]
  checks: {.: *managed}
  outline: |
    locals {
      is_exact        = contains([false, "false"], var.use_name_prefix)
      is_bottlerocket = var.platform == "bottlerocket" || startswith(coalesce(var.ami_type, "AL"), "BOTTLEROCKET")
      template        = coalesce(var.user_data_template_path)
      # Otherwise EKS starts the kubelet itself, and the module passes over the extra arguments.
      bootstraps = coalesce(var.enable_bootstrap_user_data, false) || local.is_bottlerocket || local.template != null
    }
    resource "aws_eks_node_group" "this" {
      cluster_name           = var.cluster_name
      region                 = var.region
      node_group_name        = local.is_exact || var.use_name_prefix == "either" ? var.name : null
      node_group_name_prefix = local.is_exact ? null : "${var.name}-"
      labels                 = var.labels
      taint                  = [for taint in var.taints : taint]
      instance_types         = var.instance_types
      capacity_type          = var.capacity_type
      ami_type               = var.ami_type
      scaling_config         = { max_size = coalesce(var.max_size, 3), min_size = var.min_size, desired_size = coalesce(var.desired_size, 1) }
      subnet_ids             = var.subnet_ids
      # The module's own launch template, which it makes by default, leaves `disk_size` out.
      disk_size              = var.use_custom_launch_template == false || var.create_launch_template == false ? var.disk_size : null
      block_device_mappings  = coalesce(var.ami_id) == null ? var.block_device_mappings : unknown
      cpu_options            = var.cpu_options
      enclave_options        = var.enclave_options
      launch_template        = coalesce(var.launch_template_id) == null ? null : { id = var.launch_template_id }
      user_data = [
        var.pre_bootstrap_user_data, var.cloudinit_pre_nodeadm, var.cloudinit_post_nodeadm,
        local.bootstraps ? var.bootstrap_extra_args : null,
        local.bootstraps ? var.post_bootstrap_user_data : null,
        local.template == null ? null : file(local.template),
      ]
    }

- matches: //modules/self-managed-node-group
  source: terraform-aws-modules/terraform-aws-eks:modules/self-managed-node-group/variables.tf
  switch: [create]
  checks: {.: *self-managed}
  outline: |
    locals {
      is_mixed = var.use_mixed_instances_policy == true || var.instance_requirements != null
      policy   = var.mixed_instances_policy
      template = coalesce(var.user_data_template_path)
    }
    resource "outline_eks_pool" "this" {
      cluster_name = var.cluster_name
      region       = var.region
      name         = var.name
      instance_types = local.is_mixed ? [
        for override in coalesce(local.policy.override, local.policy.launch_template.override, unknown) :
        coalesce(override.instance_type, unknown)
      ] : coalesce(var.instance_type, "m6i.large")
      # In early versions `platform` alone chooses the system.
      image           = var.platform == "windows" ? var.platform : var.ami_type
      max_size        = coalesce(var.max_size, 3)
      min_size        = var.min_size
      autoscaler_tags = merge(var.tags, var.autoscaling_group_tags)
      zones           = var.availability_zones
      subnet_ids      = var.subnet_ids
      cpu_options     = var.cpu_options
      enclave_options = var.enclave_options
      launch_template = coalesce(var.launch_template_id) == null ? null : { id = var.launch_template_id }
      user_data = [
        var.pre_bootstrap_user_data, var.bootstrap_extra_args, var.post_bootstrap_user_data,
        var.cloudinit_pre_nodeadm, var.cloudinit_post_nodeadm, local.template == null ? null : file(local.template),
      ]
    }

- matches: //modules/fargate-profile
  source: terraform-aws-modules/terraform-aws-eks:node_groups.tf
  switch: [create]
  outline: |
    resource "aws_eks_fargate_profile" "this" {
      cluster_name = var.cluster_name
      selector     = var.selectors
    }

# A module around the EKS module. It hands on these inputs, but has defaults of its own.
- takes: eks_managed_node_groups
  source: terraform-aws-modules/terraform-aws-eks:node_groups.tf
  switch: [create]
  checks: {eks_managed_node_groups.*: [taints, labels]}
  outline: |
    module "eks" {
      source                   = "terraform-aws-modules/eks/aws"
      name                     = coalesce(var.cluster_name, var.name)
      compute_config           = coalesce(var.compute_config, var.cluster_compute_config)
      addons                   = coalesce(var.addons, var.cluster_addons)
      fargate_profiles         = var.fargate_profiles
      eks_managed_node_groups  = var.eks_managed_node_groups
      self_managed_node_groups = var.self_managed_node_groups
      eks_managed_node_group_defaults = merge(
        { use_name_prefix = "either", enable_bootstrap_user_data = true, instance_types = unknown, max_size = unknown },
        { block_device_mappings = unknown },
        var.eks_managed_node_group_defaults,
      )
      self_managed_node_group_defaults = merge({ instance_type = unknown, max_size = unknown }, var.self_managed_node_group_defaults)
    }

# It is here for the zones of its subnets.
- matches: terraform-aws-modules/(vpc/aws|terraform-aws-vpc(\.git)?)/?(\?|$)
  source: terraform-aws-modules/terraform-aws-vpc:main.tf
  outline: |
    resource "aws_subnet" "private" {
      count             = length(var.private_subnets)
      availability_zone = element(var.azs, count.index)
    }
    resource "aws_subnet" "public" {
      count             = length(var.public_subnets)
      availability_zone = element(var.azs, count.index)
    }
    output "private_subnets" { value = aws_subnet.private[*].id }
    output "public_subnets" { value = aws_subnet.public[*].id }

- matches: cloudposse/(eks-node-group/aws|terraform-aws-eks-node-group)
  source: cloudposse/terraform-aws-eks-node-group:main.tf
  switch: [enabled]
  checks: {.: [kubernetes_taints, kubernetes_labels]}
  outline: |
    resource "aws_eks_node_group" "this" {
      cluster_name   = var.cluster_name
      subnet_ids     = var.subnet_ids
      capacity_type  = var.capacity_type
      ami_type       = var.ami_type
      instance_types = coalesce(var.instance_types, unknown)
      labels         = var.kubernetes_labels
      taint          = var.kubernetes_taints
      scaling_config = { max_size = var.max_size }
      disk_size      = unknown
      user_data      = [var.kubelet_additional_options, var.bootstrap_additional_options]
    }

- matches: aws-ia/(eks-blueprints-addon/aws|terraform-aws-eks-blueprints-addon(\.git)?)/?(\?|$)
  source: aws-ia/terraform-aws-eks-blueprints-addon:main.tf
  switch: [create, create_release]
  outline: |
    resource "helm_release" "this" {
      inputs  = { namespace = var.namespace, repository = var.repository, chart = var.chart, values = var.values, set = var.set }
      name    = coalesce(var.name, var.chart)
      version = var.chart_version
    }

- matches: aws-ia/(eks-blueprints-addons/aws|terraform-aws-eks-blueprints-addons(\.git)?)/?(\?|$)
  source: [aws-ia/terraform-aws-eks-blueprints-addons:main.tf, aws-ia/terraform-aws-eks-blueprints-addons:helm.tf]
  outline: |
    locals {
      # Namespace, repository, chart and version.
      charts = {
        argo_rollouts = ["argo-rollouts", "https://argoproj.github.io/argo-helm", "argo-rollouts", "2.34.3"]
        argo_workflows = ["argo-workflows", "https://argoproj.github.io/argo-helm", "argo-workflows", "0.40.14"]
        argocd = ["argocd", "https://argoproj.github.io/argo-helm", "argo-cd", "5.55.0"]
        argo_events = ["argo-events", "https://argoproj.github.io/argo-helm", "argo-events", "2.4.3"]
        aws_cloudwatch_metrics = ["amazon-cloudwatch", "https://aws.github.io/eks-charts", "aws-cloudwatch-metrics", "0.0.10"]
        aws_efs_csi_driver = ["kube-system", "https://kubernetes-sigs.github.io/aws-efs-csi-driver", "aws-efs-csi-driver", "2.5.6"]
        aws_for_fluentbit = ["kube-system", "https://aws.github.io/eks-charts", "aws-for-fluent-bit", "0.1.32"]
        aws_fsx_csi_driver = ["kube-system", "https://kubernetes-sigs.github.io/aws-fsx-csi-driver", "aws-fsx-csi-driver", "1.9.0"]
        aws_load_balancer_controller = ["kube-system", "https://aws.github.io/eks-charts", "aws-load-balancer-controller", "1.7.1"]
        aws_node_termination_handler = ["aws-node-termination-handler", "https://aws.github.io/eks-charts", "aws-node-termination-handler", "0.21.0"]
        aws_privateca_issuer = ["cert-manager", "https://cert-manager.github.io/aws-privateca-issuer", "aws-privateca-issuer", "v1.2.7"]
        cert_manager = ["cert-manager", "https://charts.jetstack.io", "cert-manager", "v1.14.3"]
        cluster_autoscaler = ["kube-system", "https://kubernetes.github.io/autoscaler", "cluster-autoscaler", "9.35.0"]
        cluster_proportional_autoscaler = ["kube-system", "https://kubernetes-sigs.github.io/cluster-proportional-autoscaler", "cluster-proportional-autoscaler", "1.1.0"]
        external_dns = ["external-dns", "https://kubernetes-sigs.github.io/external-dns", "external-dns", "1.14.3"]
        external_secrets = ["external-secrets", "https://charts.external-secrets.io", "external-secrets", "0.9.13"]
        gatekeeper = ["gatekeeper-system", "https://open-policy-agent.github.io/gatekeeper/charts", "gatekeeper", "3.15.0"]
        ingress_nginx = ["ingress-nginx", "https://kubernetes.github.io/ingress-nginx", "ingress-nginx", "4.12.1"]
        karpenter = ["karpenter", "oci://public.ecr.aws/karpenter", "karpenter", "0.37.0"]
        kube_prometheus_stack = ["kube-prometheus-stack", "https://prometheus-community.github.io/helm-charts", "kube-prometheus-stack", "48.2.3"]
        metrics_server = ["kube-system", "https://kubernetes-sigs.github.io/metrics-server", "metrics-server", "3.12.0"]
        secrets_store_csi_driver = ["kube-system", "https://kubernetes-sigs.github.io/secrets-store-csi-driver/charts", "secrets-store-csi-driver", "1.4.1"]
        secrets_store_csi_driver_provider_aws = ["kube-system", "https://aws.github.io/secrets-store-csi-driver-provider-aws", "secrets-store-csi-driver-provider-aws", "0.3.6"]
        velero = ["velero", "https://vmware-tanzu.github.io/helm-charts", "velero", "3.2.0"]
        vpa = ["vpa", "https://charts.fairwinds.com/stable", "vpa", "1.7.5"]
        aws_gateway_api_controller = ["aws-application-networking-system", "oci://public.ecr.aws/aws-application-networking-k8s", "aws-gateway-controller-chart", "v0.0.18"]
        bottlerocket_update_operator = ["brupop-bottlerocket-aws", "https://bottlerocket-os.github.io/bottlerocket-update-operator", "bottlerocket-update-operator", "1.3.0"]
      }
    }
    resource "helm_release" "enabled" {
      for_each   = { for name, chart in local.charts : name => chart if !contains([null, false, "false"], var["enable_${name}"]) }
      name       = coalesce(var[each.key].name, each.value[2])
      namespace  = coalesce(var[each.key].namespace, each.value[0])
      repository = coalesce(var[each.key].repository, each.value[1])
      chart      = coalesce(var[each.key].chart, each.value[2])
      version    = coalesce(var[each.key].chart_version, each.value[3])
      values     = var[each.key].values
      set        = var[each.key].set
    }
    resource "helm_release" "helm_releases" {
      for_each = var.helm_releases
      inputs   = each.value
      version  = each.value.chart_version
    }
    resource "aws_eks_addon" "eks_addons" {
      for_each             = var.eks_addons
      addon_name           = coalesce(each.value.name, each.key)
      configuration_values = each.value.configuration_values
    }

- matches: aws-ia/(eks-data-addons/aws|terraform-aws-eks-data-addons(\.git)?)/?(\?|$)
  source:
    - aws-ia/terraform-aws-eks-data-addons:variables.tf
    - aws-ia/terraform-aws-eks-data-addons:aws-efa-k8s-device-plugin.tf
    - aws-ia/terraform-aws-eks-data-addons:nvidia-device-plugin.tf
    - NVIDIA/k8s-device-plugin:deployments/helm/nvidia-device-plugin/values.yaml
    - aws-ia/terraform-aws-eks-data-addons:karpenter-resources.tf
    - aws-ia/terraform-aws-eks-data-addons:helm-charts/karpenter-resources/templates/node-pool.yaml
  outline: |
    locals {
      # The tolerations that the module, or the chart, gives the device plugins.
      defaults = {
        aws_efa_k8s_device_plugin = { tolerations = [{ operator = "Exists" }] }
        nvidia_device_plugin = {
          tolerations = [{ key = "CriticalAddonsOnly", operator = "Exists" }, { key = "nvidia.com/gpu", operator = "Exists", effect = "NoSchedule" }]
          nfd         = { worker = { tolerations = [{ operator = "Exists" }] } }
        }
      }
      addons = concat(keys(local.defaults), [
        "airflow", "aws_neuron_device_plugin", "cnpg_operator", "dask_operator", "daskhub", "emr_flink_operator",
        "emr_spark_operator", "flink_operator", "jupyterhub", "kubecost", "kuberay_operator", "mlflow_tracking",
        "nvidia_gpu_operator", "nvidia_triton_server", "pinot", "qdrant", "spark_history_server", "spark_operator",
        "strimzi_kafka_operator", "superset", "trino", "volcano", "yunikorn",
      ])
      releases = contains([null, false, "false"], var.enable_karpenter_resources) ? null : var.karpenter_resources_helm_config
      # Another chart, or `set`, may change anything.
      layers = { for key, release in local.releases : key => [
        for text in release.chart == null && release.set == null ? release.values : unknown : yamldecode(text)
      ] }
      pools = { for key, layers in local.layers : key => merge(
        { name = coalesce(merge(layers...).name, "default") }, [for layer in layers : layer.nodePool]...
      ) }
    }
    resource "helm_release" "enabled" {
      for_each = {
        for name in local.addons : name => var["${name}_helm_config"] if !contains([null, false, "false"], var["enable_${name}"])
      }
      inputs = each.value
      name   = coalesce(each.value.name, replace(each.key, "_", "-"))
      values = flatten([local.defaults[each.key] == null ? [] : [yamlencode(local.defaults[each.key])], coalesce(each.value.values, [])])
    }
    resource "kubernetes_manifest" "karpenter_resources_helm_config" {
      for_each = { for key, pool in local.pools : key => pool if pool.enabled != false }
      manifest = {
        apiVersion = "karpenter.sh/v1"
        kind       = "NodePool"
        metadata   = { name = each.value.name }
        spec = {
          template = {
            metadata = { labels = merge({ NodePool = each.value.name, NodeGroupType = each.value.name }, [for label in each.value.labels : label]...) }
            spec     = { taints = each.value.taints, requirements = each.value.requirements }
          }
          limits = merge({ cpu = "1000", memory = "1000Gi" }, each.value.limits)
        }
      }
    }

- matches: terraform-google-(modules/)?kubernetes-engine.*//modules/gke-standard-cluster
  source: terraform-google-modules/terraform-google-kubernetes-engine:modules/gke-standard-cluster/variables.tf
  checks: {node_pool.*: [node_config], node_pool.*.node_config: &node-config [taint, labels, machine_type], node_config: *node-config}
  outline: |
    resource "google_container_cluster" "this" {
      inputs = {
        name = var.name, location = var.location, node_locations = var.node_locations, node_config = var.node_config
        initial_node_count = var.initial_node_count, cluster_autoscaling = var.cluster_autoscaling
      }
      remove_default_node_pool = coalesce(var.remove_default_node_pool, true)
      node_pool                = [for pool in var.node_pool : merge({ node_count = 1 }, pool)]
    }

- matches: terraform-google-(modules/)?kubernetes-engine.*//modules/gke-node-pool
  source: terraform-google-modules/terraform-google-kubernetes-engine:modules/gke-node-pool/variables.tf
  checks: {node_config: *node-config}
  outline: |
    resource "google_container_node_pool" "this" {
      inputs = {
        name = var.name, name_prefix = var.name_prefix, cluster = var.cluster, location = var.location
        node_locations = var.node_locations, node_config = var.node_config, max_pods_per_node = var.max_pods_per_node
      }
      queued_provisioning = var.queued_provisioning
      autoscaling         = coalesce(var.autoscaling, { max_node_count = 100 })
    }

- matches: terraform-google-(modules/)?kubernetes-engine.*//modules/[\w-]*autopilot
  source: terraform-google-modules/terraform-google-kubernetes-engine:modules/beta-autopilot-public-cluster/cluster.tf
  outline: |
    resource "google_container_cluster" "this" {
      name               = var.name
      min_master_version = var.kubernetes_version
      enable_autopilot   = true
    }

- matches: terraform-google-(modules/)?kubernetes-engine(/google|\.git)?/?(/modules/[\w-]*cluster[\w-]*/?)?(\?|$)
  source:
    - terraform-google-modules/terraform-google-kubernetes-engine:modules/beta-public-cluster/cluster.tf
    - terraform-google-modules/terraform-google-kubernetes-engine:modules/private-cluster-update-variant/cluster.tf
    - terraform-google-modules/terraform-google-kubernetes-engine:modules/safer-cluster/main.tf
  checks:
    .: [node_pools_taints, node_pools_labels]
    node_pools.*: [machine_type, accelerator_type, accelerator_count, preemptible, node_locations]
  outline: |
    locals {
      pools = flatten([
        coalesce(var.node_pools, [{ name = "default-node-pool" }]),
        [for pool in var.windows_node_pools : merge({ image_type = "WINDOWS" }, pool)],
      ])
      is_renamed = strcontains(var.source, "update-variant")
      switches   = var.node_pools_labels.default_values
    }
    resource "google_container_cluster" "this" {
      name                = var.name
      min_master_version  = var.kubernetes_version
      location            = coalesce(var.regional, true) ? var.region : var.zones[0]
      node_locations      = var.zones
      cluster_autoscaling = var.cluster_autoscaling
      # The default pool has no labels or taints, and by default no nodes.
      remove_default_node_pool = strcontains(var.source, "safer-cluster") || coalesce(var.remove_default_node_pool, false)
      initial_node_count       = coalesce(var.initial_node_count, 0)
      node_config              = { machine_type = local.pools[0].machine_type }
    }
    resource "google_container_node_pool" "node_pools" {
      for_each          = { for pool in local.pools : pool.name => pool }
      name              = local.is_renamed ? null : each.key
      name_prefix       = local.is_renamed ? "${each.key}-" : null
      node_locations    = coalesce(each.value.node_locations) == null ? null : split(",", each.value.node_locations)
      max_pods_per_node = each.value.max_pods_per_node
      queued_provisioning = { enabled = each.value.queued_provisioning }
      node_count        = coalesce(each.value.autoscaling, true) ? null : coalesce(each.value.node_count, 1)
      autoscaling = coalesce(each.value.autoscaling, true) ? {
        total_max_node_count = each.value.total_max_count, max_node_count = coalesce(each.value.max_count, 100)
        min_node_count = coalesce(each.value.total_min_count, each.value.min_count, 1)
      } : null
      node_config = {
        machine_type      = each.value.machine_type
        image_type        = each.value.image_type
        disk_size_gb      = each.value.disk_size_gb
        ephemeral_storage_config = coalesce(each.value.local_ssd_ephemeral_count, 0) + coalesce(each.value.local_ssd_ephemeral_storage_count, 0) == 0 ? null : unknown
        spot              = each.value.spot
        preemptible       = each.value.preemptible
        sandbox_config    = coalesce(each.value.sandbox_enabled, var.sandbox_enabled)
        guest_accelerator = { type = each.value.accelerator_type, count = coalesce(each.value.accelerator_count, 0) }
        linux_node_config = {
          hugepages_config = coalesce(
            var.node_pools_hugepage_size_2m[each.key], var.node_pools_hugepage_size_2m.all,
            var.node_pools_hugepage_size_1g[each.key], var.node_pools_hugepage_size_1g.all,
          )
        }
        advanced_machine_features = { threads_per_core = each.value.threads_per_core }
        taint             = flatten([var.node_pools_taints.all, var.node_pools_taints[each.key]])
        labels = merge(
          coalesce(local.switches.cluster_name, true) ? { cluster_name = var.name } : {},
          coalesce(local.switches.node_pool, true) ? { node_pool = each.key } : {},
          var.node_pools_labels.all, var.node_pools_labels[each.key],
        )
      }
    }

- matches: (?i)azure/(aks/azurerm|terraform-azurerm-aks(\.git)?)/?(/v4)?(\?|$)
  source: [Azure/terraform-azurerm-aks:main.tf, Azure/terraform-azurerm-aks:extra_node_pool.tf]
  checks:
    .: [agents_labels, agents_taints, only_critical_addons_enabled]
    node_pools.*: &aks-pool [node_taints, node_labels]
  outline: |
    locals {
      is_scaled = coalesce(var.auto_scaling_enabled, var.enable_auto_scaling, false)
    }
    resource "azurerm_kubernetes_cluster" "this" {
      name                      = coalesce(var.cluster_name, var.prefix == null ? "aks" : "${var.prefix}-aks")
      kubernetes_version        = var.kubernetes_version
      location                  = var.location
      node_provisioning_profile = var.node_provisioning_profile
      aci_connector_linux       = var.aci_connector_linux_enabled
      default_node_pool = [{
        name                         = coalesce(var.agents_pool_name, "nodepool")
        vm_size                      = coalesce(var.agents_size, "Standard_D2s_v3")
        max_count                    = local.is_scaled ? var.agents_max_count : coalesce(var.agents_count, 2)
        max_pods                     = var.agents_max_pods
        os_disk_size_gb              = var.os_disk_size_gb
        zones                        = var.agents_availability_zones
        node_labels                  = var.agents_labels
        node_taints                  = var.agents_taints
        only_critical_addons_enabled = var.only_critical_addons_enabled
      }]
    }
    resource "azurerm_kubernetes_cluster_node_pool" "node_pools" {
      for_each    = var.node_pools
      inputs      = each.value
      name        = coalesce(each.value.create_before_destroy, true) ? null : each.value.name
      name_prefix = coalesce(each.value.create_before_destroy, true) ? each.value.name : null
    }

- matches: (?i)azure/(terraform-azurerm-)?avm-res-containerservice-managedcluster(/azurerm|\.git)?/?(\?|$)
  source:
    - Azure/terraform-azurerm-avm-res-containerservice-managedcluster:variables.tf
    - Azure/terraform-azurerm-avm-res-containerservice-managedcluster:modules/agentpool/main.tf
    - https://github.com/Azure/terraform-azurerm-avm-res-containerservice-managedcluster/blob/2045900/variables.tf
  checks: {default_node_pool: *aks-pool, node_pools.*: *aks-pool, default_agent_pool: *aks-pool, agent_pools.*: *aks-pool}
  outline: |
    locals {
      is_renamed = coalesce(var.create_agentpools_before_destroy, var.create_nodepools_before_destroy, false)
      system     = merge({ name = "systempool", count_of = 3 }, var.default_agent_pool)
    }
    resource "azurerm_kubernetes_cluster" "this" {
      name                      = var.name
      kubernetes_version        = var.kubernetes_version
      location                  = var.location
      node_provisioning_profile = var.sku.name == "Automatic" ? { mode = "Auto" } : var.node_provisioning_profile
      aci_connector_linux       = var.aci_connector_linux_subnet_name
      default_node_pool = [coalesce(var.default_node_pool, merge(local.system, { node_count = local.system.count_of }))]
    }
    # Early versions have `node_pools` in the provider's words, later ones `agent_pools` in those of Azure's API.
    resource "azurerm_kubernetes_cluster_node_pool" "agent_pools" {
      for_each    = coalesce(var.agent_pools, var.node_pools)
      inputs      = each.value
      name        = local.is_renamed ? null : each.value.name
      name_prefix = local.is_renamed ? each.value.name : null
      node_count  = coalesce(each.value.count_of, each.value.node_count)
      priority    = coalesce(each.value.scale_set_priority, each.value.priority)
    }

- matches: oracle-terraform-modules/(oke/oci|terraform-oci-oke(\.git)?)/?(\?|$)
  source: oracle-terraform-modules/terraform-oci-oke:modules/workers/locals.tf
  checks: {worker_pools.*: [node_labels, taints]}
  outline: |
    locals {
      defaults = { shape = coalesce(var.worker_shape.shape, "VM.Standard.E4.Flex"), mode = coalesce(var.worker_pool_mode, "node-pool") }
    }
    resource "outline_cluster" "this" {
      count = coalesce(var.create_cluster, true) ? 1 : 0
      name  = var.cluster_name
    }
    resource "outline_oke_pool" "worker_pools" {
      # Before version 5, the input is `node_pools`.
      for_each       = { for key, pool in coalesce(var.worker_pools, var.node_pools) : key => merge(local.defaults, pool) if pool.create != false }
      name           = each.key
      instance_types = each.value.shape
      user_data      = [var.worker_cloud_init, each.value.cloud_init]
      preemptible_config = coalesce(each.value.preemptible_config.enable, var.worker_preemptible_config.enable, false)
      # Only virtual nodes get taints this way.
      taints = each.value.mode != "virtual-node-pool" ? null : [
        for key, taint in each.value.taints : "${key}=${join("", compact([taint.value]))}:${coalesce(taint.effect, "NoSchedule")}"
      ]
      labels = merge({
        "oke.oraclecloud.com/tf.module"          = "terraform-oci-oke"
        "oke.oraclecloud.com/pool.name"          = each.key
        "oke.oraclecloud.com/pool.mode"          = each.value.mode
        "oke.oraclecloud.com/cluster_autoscaler" = unknown
      }, var.worker_pools == null ? unknown : coalesce(each.value.node_labels, var.worker_node_labels))
    }

- matches: kube-hetzner
  source: [kube-hetzner/terraform-hcloud-kube-hetzner:variables.tf, kube-hetzner/terraform-hcloud-kube-hetzner:locals.tf]
  checks: {control_plane_nodepools.*: &hetzner [taints, labels], agent_nodepools.*: *hetzner, autoscaler_nodepools.*: *hetzner}
  outline: |
    locals {
      agents = flatten([for pool in var.agent_nodepools : pool.nodes == null ? [pool] : [
        for key, node in pool.nodes : {
          name        = "${pool.name}-${key}", count = 1
          server_type = coalesce(node.server_type, pool.server_type)
          labels      = flatten([coalesce(pool.labels, []), coalesce(node.labels, [])])
          taints      = flatten([pool.taints, node.taints])
        }
      ]])
      sizes     = [for pool in flatten([var.control_plane_nodepools, local.agents, var.autoscaler_nodepools]) : coalesce(pool.count, pool.max_nodes, 0)]
      is_shared = coalesce(var.allow_scheduling_on_control_plane, false) || sum(local.sizes) == 1
      servers = [for pool in var.control_plane_nodepools : merge(pool, {
        labels = flatten(["node-role.kubernetes.io/control-plane=true", coalesce(pool.labels, [])])
        taints = flatten([local.is_shared ? [] : ["node-role.kubernetes.io/control-plane:NoSchedule"], pool.taints])
      })]
      upgraded = coalesce(var.automatically_upgrade_k3s, true) ? { k3s_upgrade = "true" } : {}
    }
    resource "outline_cluster" "this" {
      name = coalesce(var.cluster_name, "k3s")
    }
    resource "outline_pool" "agent_nodepools" {
      for_each       = { for pool in concat(local.servers, local.agents) : pool.name => pool if pool.count != 0 }
      name           = each.key
      instance_types = each.value.server_type
      max_size       = each.value.count
      taints         = each.value.taints
      labels         = merge(local.upgraded, [for label in each.value.labels : { (split("=", label)[0]) = split("=", "${label}=")[1] }]...)
    }
    resource "outline_pool" "autoscaler_nodepools" {
      for_each       = { for pool in var.autoscaler_nodepools : pool.name => pool }
      name           = each.key
      instance_types = each.value.server_type
      max_size       = each.value.max_nodes
      taints         = flatten([var.autoscaler_taints, [for taint in each.value.taints : "${taint.key}=${taint.value}:${taint.effect}"]])
      labels = merge(
        local.upgraded, each.value.labels,
        [for label in var.autoscaler_labels : { (split("=", label)[0]) = split("=", "${label}=")[1] }]...
      )
    }

# Modules that are known only by a word. They can make a verdict unknown, and nothing more.
- {matches: karpenter, makes: karpenter, switch: [create], source: terraform-aws-modules/terraform-aws-eks:modules/karpenter/main.tf}
- {takes: enable_karpenter, makes: karpenter, switch: [create, enable_karpenter], source: aws-ia/terraform-aws-eks-blueprints-addons:main.tf}
- {matches: spotinst/.*ocean-(aws-k8s|gke|aks), makes: pools, source: spotinst/terraform-provider-spotinst:docs/resources/ocean_aws.md}
- matches: (?i)node[-_]?(pool|group)|eks-workers|agentpool
  makes: pools
  switch: [create]
  source: Azure/terraform-azurerm-avm-res-containerservice-managedcluster:modules/agentpool/main.tf
- matches: (?i)(eks|gke|aks|k8s|kubernetes)[-_]cluster|azure/aks/|containerservice|/(eks|gke|aks|oke)(\.git)?(/aws|/google|/azurerm|/oci)?(\?|$)
  makes: cluster
  switch: [create]
  source: Azure/terraform-azurerm-aks:main.tf
