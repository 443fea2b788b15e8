# The Terraform resources that make pools, clusters and Kubernetes objects. A new one needs a row and a case.

# pools:
#   type             the resource's type
#   each             the block that is repeated for each pool, if the resource is not itself one
#   cluster          what names its cluster
#   fields           as a row of pool-sources.yaml. `location` and `zones` are filled in from what is below, or from the cluster.
#   defaults         what the provider assumes for an argument that is left out
#   zones            the first of these that is set
#   subnets          ids of `aws_subnet` resources, which give the zones
#   launch-template  the block with the id or name of an `aws_launch_template`, which gives `user_data` and `instance_types`
#   block-devices    the disks that a module gives an EKS node, if no launch template does
#   bootstrap        scripts and settings that may hold kubelet flags
#   label-pairs      labels as a list of `{key, value}`
#   unless-zero      a size at which the pool is taken not to exist
#   autoscaler-tags  the tags of an Auto Scaling group that nothing else describes to the autoscaler
#   min              its smallest size, since the autoscaler's tags matter only at zero
#   runs-on          the platform of nodes that it does not manage, and so does not label
#   on-demand        in place of fields, the service that makes nodes as pods need them
pools:
  - type: aws_eks_node_group
    source: hashicorp/terraform-provider-aws:website/docs/r/eks_node_group.html.markdown
    cluster: cluster_name
    defaults: {instance_types: t3.medium}
    subnets: subnet_ids
    launch-template: launch_template
    block-devices: block_device_mappings
    bootstrap: user_data
    min: scaling_config.min_size
    fields:
      settings: eks-node-group-in-terraform
      platform: eks
      name: [node_group_name]
      name-prefix: node_group_name_prefix
      generates-name: true
      taints: taint
      spelling: enum
      labels: labels
      min: [scaling_config.min_size, scaling_config.desired_size]
      max: [scaling_config.max_size]
      traits: {instance-types: instance_types, spot: capacity_type, image: ami_type, disk: disk_size, location: location, zones: zones}

  - &gke
    type: google_container_node_pool
    source:
      - hashicorp/terraform-provider-google:website/docs/r/container_node_pool.html.markdown
      - hashicorp/terraform-provider-google:website/docs/r/container_cluster.html.markdown
    cluster: cluster
    defaults: {node_config.machine_type: e2-medium, node_config.disk_size_gb: "100"}
    zones: [node_locations]
    fields: &gke-fields
      settings: gke-pool
      platform: gke
      name: [name]
      name-prefix: name_prefix
      generates-name: true
      taints: node_config.taint
      spelling: enum
      labels: node_config.labels
      min: [autoscaling.total_min_node_count, autoscaling.min_node_count]
      max: [autoscaling.total_max_node_count]
      max-per-zone: [autoscaling.max_node_count, node_count, initial_node_count]
      traits:
        instance-types: node_config.machine_type
        spot: node_config.spot
        preemptible: node_config.preemptible
        accelerator: node_config.guest_accelerator
        image: node_config.image_type
        sandbox: node_config.sandbox_config
        queued: queued_provisioning.enabled
        disk: [node_config.boot_disk.size_gb, node_config.disk_size_gb]
        other-disks: [node_config.ephemeral_storage_local_ssd_config, node_config.ephemeral_storage_config]
        arm-taint: node_config.taint_config.architecture_taint_behavior
        max-pods: max_pods_per_node
        threads-per-core: node_config.advanced_machine_features.threads_per_core
        location: location
        zones: zones
  - {<<: *gke, type: google_container_cluster, each: node_pool}
  - <<: *gke
    type: google_container_cluster
    zones: []
    unless-zero: initial_node_count
    fields:
      <<: *gke-fields
      settings: gke-default-pool
      unless: [remove_default_node_pool, node_pool, enable_autopilot]
      name: []
      named: default-pool

  - &aks
    type: azurerm_kubernetes_cluster_node_pool
    source:
      - hashicorp/terraform-provider-azurerm:website/docs/r/kubernetes_cluster_node_pool.html.markdown
      - Azure/terraform-azurerm-aks:main.tf
    cluster: kubernetes_cluster_id
    defaults: {mode: User}
    zones: [zones, availability_zones]
    fields:
      settings: aks-pool
      platform: aks
      name: [name]
      # Only outlines set this and the startup taints.
      name-prefix: name_prefix
      startup-taints: node_initialization_taints
      taints: node_taints
      form: strings
      labels: node_labels
      min: [min_count, node_count]
      max: [max_count, node_count]
      traits:
        instance-types: vm_size
        spot: priority
        image: os_type
        critical: only_critical_addons_enabled
        mode: mode
        max-pods: max_pods
        disk: os_disk_size_gb
        other-disks: kubelet_disk_type
        location: location
        zones: zones
  - {<<: *aks, type: azurerm_kubernetes_cluster, each: default_node_pool, defaults: {mode: System}}

  # Through the azapi provider. The fields are those of `body.properties`, with the resource's own arguments.
  - &agent-pool
    type: Microsoft.ContainerService/managedClusters/agentPools
    source: &arm datreeio/CRDs-catalog:containerservice.azure.com/managedcluster_v1api20240402preview.json
    cluster: parent_id
    zones: [availabilityZones]
    fields:
      settings: aks-pool
      platform: aks
      name: [name]
      taints: nodeTaints
      startup-taints: nodeInitializationTaints
      form: strings
      labels: nodeLabels
      min: [minCount, count]
      max: [maxCount, count]
      traits:
        instance-types: vmSize
        spot: scaleSetPriority
        image: osType
        mode: mode
        max-pods: maxPods
        disk: osDiskSizeGB
        other-disks: kubeletDiskType
        location: location
        zones: zones
  - {<<: *agent-pool, type: Microsoft.ContainerService/managedClusters, each: agentPoolProfiles}

  - &digitalocean
    type: digitalocean_kubernetes_node_pool
    source: digitalocean/terraform-provider-digitalocean:docs/resources/kubernetes_node_pool.md
    cluster: cluster_id
    fields:
      settings: digitalocean
      node-kind: doks
      name: [name]
      taints: taint
      labels: labels
      max: [max_nodes, node_count]
      name-label: doks.digitalocean.com/node-pool
      traits: {instance-types: size}
  - {<<: *digitalocean, type: digitalocean_kubernetes_cluster, each: node_pool}

  - type: linode_lke_node_pool
    source: linode/terraform-provider-linode:docs/resources/lke_node_pool.md
    cluster: cluster_id
    fields: &linode
      settings: linode
      name: [label]
      taints: taint
      labels: labels
      max: [autoscaler.max, node_count]
      traits: {instance-types: type}
  - type: linode_lke_cluster
    source: linode/terraform-provider-linode:docs/resources/lke_cluster.md
    each: pool
    fields: {<<: *linode, name: [label, type], max: [autoscaler.max, count]}

  - type: scaleway_k8s_pool
    source: scaleway/terraform-provider-scaleway:docs/resources/k8s_pool.md
    cluster: cluster_id
    fields:
      settings: scaleway
      name: [name]
      generates-name: true
      taints: taints
      startup-taints: startup_taints
      labels: labels
      scaleway-tags: tags
      max: [max_size, size]
      name-label: k8s.scaleway.com/pool-name

  # Its size is no upper bound, since the autoscaler's limits are set in an add-on.
  - type: oci_containerengine_node_pool
    source: &oke oracle/terraform-provider-oci:website/docs/r/containerengine_node_pool.html.markdown
    cluster: cluster_id
    label-pairs: initial_node_labels
    bootstrap: node_metadata
    fields:
      settings: oci-pool
      node-kind: oke
      name: [name]
      traits: {instance-types: node_shape, script: node_metadata.user_data}
  - type: oci_containerengine_virtual_node_pool
    source: oracle-terraform-modules/terraform-oci-oke:modules/workers/virtualnodepools.tf
    cluster: cluster_id
    label-pairs: initial_virtual_node_labels
    fields: {name: [display_name], taints: taints}

  - {type: spotinst_ocean_aws, on-demand: Spot Ocean, source: spotinst/terraform-provider-spotinst:docs/resources/ocean_aws.md}
  - type: spotinst_ocean_gke_import
    source: spotinst/terraform-provider-spotinst:docs/resources/ocean_gke_import.md
    cluster: cluster_name
    on-demand: Spot Ocean
  - type: spotinst_ocean_aks_np
    source: spotinst/terraform-provider-spotinst:docs/resources/ocean_aks_np.md
    cluster: aks_cluster_name
    on-demand: Spot Ocean

  # No provider has these. The outlines in terraform-modules.yaml use them for machines that join by themselves.
  - &outline
    type: outline_pool
    source: kube-hetzner/terraform-hcloud-kube-hetzner:locals.tf
    cluster: cluster_name
    zones: [zones]
    bootstrap: user_data
    fields: &outline-fields
      settings: outline
      name: [name]
      taints: taints
      form: strings
      labels: labels
      max: [max_size]
      traits: {instance-types: instance_types, image: image, zones: zones}
  - <<: *outline
    type: outline_eks_pool
    source: terraform-aws-modules/terraform-aws-eks:modules/self-managed-node-group/main.tf
    runs-on: eks
    autoscaler-tags: autoscaler_tags
    min: min_size
    subnets: subnet_ids
    launch-template: launch_template
  - <<: *outline
    type: outline_oke_pool
    source: oracle-terraform-modules/terraform-oci-oke:modules/workers/nodepools.tf
    fields: {<<: *outline-fields, node-kind: oke, traits: {instance-types: instance_types, script: user_data}}

# clusters:
#   version    the version of Kubernetes, which charts are rendered for
#   location   a region or a zone; by default, the provider's region
#   zones      the zones of pools that name none, besides the location if that is a zone
#   on-demand  the settings under which it makes pools by itself
#   virtual-node  the setting that gives it AKS's virtual node
#   off        the values, besides false, that switch such a setting off
clusters:
  - type: aws_eks_cluster
    source: terraform-aws-modules/terraform-aws-eks:main.tf
    platform: eks
    name: name
    version: version
    location: region
    auto-mode: compute_config
    hybrid: remote_network_config.remote_node_networks
  - type: google_container_cluster
    source: hashicorp/terraform-provider-google:website/docs/r/container_cluster.html.markdown
    platform: gke
    name: name
    version: min_master_version
    location: location
    zones: node_locations
    on-demand: {enable_autopilot: GKE Autopilot, cluster_autoscaling.enabled: node auto-provisioning}
  - type: azurerm_kubernetes_cluster
    source: Azure/terraform-azurerm-aks:main.tf
    platform: aks
    name: name
    version: kubernetes_version
    location: location
    virtual-node: aci_connector_linux
    on-demand: {node_provisioning_profile.mode: node auto-provisioning}
    off: [Manual]
  - type: Microsoft.ContainerService/managedClusters
    source: *arm
    platform: aks
    name: name
    version: kubernetesVersion
    location: location
    on-demand:
      nodeProvisioningProfile.mode: node auto-provisioning
      sku.name: AKS Automatic
    virtual-node: addonProfiles.aciConnectorLinux.enabled
    off: [Manual, Base, Basic]
  - {type: digitalocean_kubernetes_cluster, name: name, version: version, source: digitalocean/terraform-provider-digitalocean:docs/resources/kubernetes_cluster.md}
  - {type: linode_lke_cluster, name: label, version: k8s_version, source: linode/terraform-provider-linode:docs/resources/lke_cluster.md}
  - {type: scaleway_k8s_cluster, name: name, version: version, source: scaleway/terraform-provider-scaleway:docs/resources/k8s_pool.md}
  - {type: oci_containerengine_cluster, name: name, version: kubernetes_version, source: *oke}
  - {type: outline_cluster, name: name, source: kube-hetzner/terraform-hcloud-kube-hetzner:variables.tf}

# The Kubernetes provider's resources, which spell an object in snake case and blocks. Each type may end in `_v1`.
objects:
  source:
    - hashicorp/terraform-provider-kubernetes:kubernetes/provider.go
    - hashicorp/terraform-provider-kubernetes:kubernetes/schema_pod_spec.go
    - hashicorp/terraform-provider-kubernetes:kubernetes/schema_affinity_spec.go
    - hashicorp/terraform-provider-kubernetes:docs/resources/resource_quota_v1.md
    - hashicorp/terraform-provider-kubernetes:docs/resources/priority_class_v1.md
  kinds:
    kubernetes_pod: [v1, Pod]
    kubernetes_deployment: [apps/v1, Deployment]
    kubernetes_stateful_set: [apps/v1, StatefulSet]
    kubernetes_daemonset: [apps/v1, DaemonSet]
    kubernetes_daemon_set: [apps/v1, DaemonSet]
    kubernetes_replication_controller: [v1, ReplicationController]
    kubernetes_job: [batch/v1, Job]
    kubernetes_cron_job: [batch/v1, CronJob]
    kubernetes_namespace: [v1, Namespace]
    kubernetes_limit_range: [v1, LimitRange]
    kubernetes_resource_quota: [v1, ResourceQuota]
    kubernetes_priority_class: [scheduling.k8s.io/v1, PriorityClass]
    kubernetes_runtime_class: [node.k8s.io/v1, RuntimeClass]
    kubernetes_storage_class: [storage.k8s.io/v1, StorageClass]
    kubernetes_persistent_volume: [v1, PersistentVolume]
    kubernetes_persistent_volume_claim: [v1, PersistentVolumeClaim]
  # Blocks that can be repeated, with the field that lists them. `parent.block` comes before `block`.
  lists:
    container: containers
    init_container: initContainers
    port: ports
    volume: volumes
    volume_mount: volumeMounts
    env: env
    readiness_gate: readinessGates
    toleration: tolerations
    topology_spread_constraint: topologySpreadConstraints
    node_selector_term: nodeSelectorTerms
    match_expressions: matchExpressions
    scope_selector.match_expression: matchExpressions
    match_fields: matchFields
    match_label_expressions: matchLabelExpressions
    allowed_topologies: allowedTopologies
    preferred_during_scheduling_ignored_during_execution: preferredDuringSchedulingIgnoredDuringExecution
    pod_affinity.required_during_scheduling_ignored_during_execution: requiredDuringSchedulingIgnoredDuringExecution
    pod_anti_affinity.required_during_scheduling_ignored_during_execution: requiredDuringSchedulingIgnoredDuringExecution
    spec.volume_claim_template: volumeClaimTemplates
    spec.limit: limits
  # Fields whose name is not just the camel case of the argument's. `Kind.argument` is for one kind.
  renamed:
    {host_ip: hostIP, host_ipc: hostIPC, host_pid: hostPID, storage_provisioner: provisioner, DaemonSet.strategy: updateStrategy}
  # Maps whose keys are the user's.
  maps: [labels, annotations, match_labels, node_selector, limits, requests, capacity, hard, default, default_request, min, max, max_limit_request_ratio]
  # The provider takes these as numbers or strings, and every other number as a string.
  numbers:
    [replicas, toleration_seconds, weight, max_skew, min_domains, max_surge, max_unavailable, host_port, container_port,
     parallelism, completions, partition]
  # Terraform converts the strings `true` and `false` for these.
  booleans: [host_network]
  defaults:
    topology_spread_constraint: {max_skew: "1", when_unsatisfiable: DoNotSchedule}
