# What platforms and distributions add by themselves, whichever tool declares the pool.
# A `source` is a URL, or `owner/repository:path` on GitHub.

# Labels and taints. A row leaves alone what the declaration, or an earlier row, has set.
#
#   on      the kind of node
#   when    settings of the pool, each with patterns of which one must match; letter case does not count
#   unless  the same, for settings that switch the row off
#   labels  a value or a list of them. `?` is unknown, and `$name`, `$mode` or `$accelerator` is that setting.
#           `$family` is what comes before the first `-` of the machine type.
#   taints  their effect is NoSchedule, unless they end in `:NoExecute`. A value of `?` is unknown.
#   by      who adds the taints, for messages
nodes:
  - on: [eks]
    labels: {eks.amazonaws.com/nodegroup: $name}
    source: awsdocs/amazon-eks-user-guide:latest/ug/nodes/managed-node-update-behavior.adoc
  - on: [eks]
    when: {spot: &spot ["true", spot]}
    labels: {eks.amazonaws.com/capacityType: SPOT}
    source: &managed-groups awsdocs/amazon-eks-user-guide:latest/ug/nodes/managed-node-groups.adoc
  - on: [eks]
    when: {spot: [capacity*block]}
    labels: {eks.amazonaws.com/capacityType: CAPACITY_BLOCK}
    source: [*managed-groups, eksctl-io/eksctl:pkg/cfn/builder/managed_nodegroup.go]
  - on: [eks]
    labels: {eks.amazonaws.com/capacityType: ON_DEMAND}
    source: *managed-groups
  - on: [eks-hybrid]
    labels: {eks.amazonaws.com/compute-type: hybrid}
    source: awsdocs/amazon-eks-user-guide:latest/ug/nodes/hybrid-nodes-add-ons.adoc
  - on: [auto-mode]
    labels:
      karpenter.sh/nodepool: $name
      karpenter.sh/capacity-type: on-demand
      kubernetes.io/os: linux
      eks.amazonaws.com/compute-type: auto
      eks.amazonaws.com/instance-category: [c, m, r]
    source: &built-in-pools awsdocs/amazon-eks-user-guide:latest/ug/automode/set-builtin-node-pools.adoc
  - on: [auto-mode]
    when: {name: [general-purpose]}
    labels: {kubernetes.io/arch: amd64}
    source: *built-in-pools
  - on: [auto-mode]
    when: {name: [system]}
    taints: [CriticalAddonsOnly]
    by: EKS Auto Mode
    source: *built-in-pools

  - on: [gke]
    labels: {cloud.google.com/gke-nodepool: $name}
    source: &gke-labels GoogleCloudPlatform/cluster-autoscaler:pkg/cloudprovider/gke/labels/system_labels.go
  - on: [gke]
    when: {spot: *spot}
    labels: {cloud.google.com/gke-spot: "true", cloud.google.com/gke-provisioning: spot}
    source: *gke-labels
  - on: [gke]
    when: {preemptible: ["true"]}
    labels: {cloud.google.com/gke-preemptible: "true", cloud.google.com/gke-provisioning: preemptible}
    source: *gke-labels
  # GKE leaves this taint out in a cluster whose pools all have GPUs.
  - on: [gke]
    when: {accelerator: ["*"]}
    labels: {cloud.google.com/gke-accelerator: $accelerator}
    taints: [nvidia.com/gpu=present]
    by: GKE, on every GPU pool
    source:
      - &gke-gpus https://cloud.google.com/kubernetes-engine/docs/how-to/gpus
      - &gke-taints GoogleCloudPlatform/cluster-autoscaler:pkg/autoprovisioning/injection.go
  - on: [gke]
    when: {machine: [a2-*, a3-*, a4-*, a4x-*, g2-*, g4-*]}
    labels: {cloud.google.com/gke-accelerator: "?"}
    source: &gke-machines GoogleCloudPlatform/cluster-autoscaler:pkg/cloudprovider/gke/machinetypes/deprecated_machine_types_config.go
  - on: [gke]
    when: {machine: ["*-*"]}
    unless: {machine: [custom-*]}
    labels: {cloud.google.com/machine-family: $family}
    source: *gke-labels
  - {on: [gke], when: {machine: [ct3-*]}, labels: {cloud.google.com/gke-tpu-accelerator: tpu-v3-device}, source: *gke-machines}
  - {on: [gke], when: {machine: [ct3p-*]}, labels: {cloud.google.com/gke-tpu-accelerator: tpu-v3-slice}, source: *gke-machines}
  - {on: [gke], when: {machine: [ct4l-*]}, labels: {cloud.google.com/gke-tpu-accelerator: tpu-v4-lite-device}, source: *gke-machines}
  - {on: [gke], when: {machine: [ct4p-*]}, labels: {cloud.google.com/gke-tpu-accelerator: tpu-v4-podslice}, source: *gke-machines}
  - {on: [gke], when: {machine: [ct5l-*]}, labels: {cloud.google.com/gke-tpu-accelerator: tpu-v5-lite-device}, source: *gke-machines}
  - {on: [gke], when: {machine: [ct5lp-*]}, labels: {cloud.google.com/gke-tpu-accelerator: tpu-v5-lite-podslice}, source: *gke-machines}
  - {on: [gke], when: {machine: [ct5p-*]}, labels: {cloud.google.com/gke-tpu-accelerator: tpu-v5p-slice}, source: *gke-machines}
  - {on: [gke], when: {machine: [ct6e-*]}, labels: {cloud.google.com/gke-tpu-accelerator: tpu-v6e-slice}, source: *gke-machines}
  - {on: [gke], when: {machine: [tpu7x-*]}, labels: {cloud.google.com/gke-tpu-accelerator: tpu7x}, source: *gke-machines}
  - on: [gke]
    when: {machine: [ct3*, ct4*, ct5*, ct6*, ct7*, tpu7*]}
    labels: {cloud.google.com/gke-tpu-accelerator: "?", cloud.google.com/gke-tpu-topology: "?"}
    taints: [google.com/tpu=present]
    by: GKE, on every TPU pool
    source: [*gke-taints, *gke-machines]
  - on: [gke]
    when: {machine: &arm [t2a-*, c4a-*, n4a-*, e4a-*, a4x-*]}
    labels: {kubernetes.io/arch: arm64}
    source: *gke-machines
  - on: [gke]
    when: {machine: *arm}
    unless: {arm-taint: [none]}
    taints: [kubernetes.io/arch=arm64]
    by: GKE, on every Arm pool
    source: &gke-arm https://docs.cloud.google.com/kubernetes-engine/docs/how-to/prepare-arm-workloads-for-deployment
  - on: [gke]
    when: {image: [windows*]}
    taints: [node.kubernetes.io/os=windows]
    by: GKE, on every Windows pool
    source: &gke-windows https://github.com/GoogleCloudPlatform/cloud-foundation-fabric/issues/374
  - on: [gke]
    when: {sandbox: ["true"]}
    labels: {sandbox.gke.io/runtime: gvisor}
    taints: [sandbox.gke.io/runtime=gvisor]
    by: GKE, on every sandbox pool
    source: [*gke-taints, GoogleCloudPlatform/cluster-autoscaler:pkg/cloudprovider/gke/sandbox/sandbox.go]
  - on: [gke]
    when: {queued: ["true"]}
    labels: {cloud.google.com/gke-queued: "true"}
    taints: [cloud.google.com/gke-queued=true]
    by: GKE, on every pool with queued provisioning
    source: [GoogleCloudPlatform/cluster-autoscaler:pkg/provisioningrequests/pods/pods.go, *gke-labels]

  - on: [aks]
    labels: {kubernetes.azure.com/agentpool: $name, agentpool: $name, kubernetes.azure.com/mode: $mode}
    source: &aks-labels MicrosoftDocs/azure-aks-docs:articles/aks/use-labels.md
  - on: [aks]
    when: {spot: *spot}
    labels: {kubernetes.azure.com/scalesetpriority: spot, kubernetes.azure.com/priority: spot}
    taints: [kubernetes.azure.com/scalesetpriority=spot]
    by: AKS, on every spot pool
    source: [*aks-labels, MicrosoftDocs/azure-aks-docs:articles/aks/spot-node-pool.md]
  - on: [aks]
    labels: {kubernetes.azure.com/priority: regular}
    source: *aks-labels
  - on: [aks]
    when: {critical: ["true"]}
    taints: [CriticalAddonsOnly=true]
    by: AKS, for `only_critical_addons_enabled`
    source: MicrosoftDocs/azure-aks-docs:articles/aks/use-system-pools.md
  - on: [aks-virtual]
    labels: {type: virtual-kubelet, kubernetes.io/role: agent}
    taints: [virtual-kubelet.io/provider=azure]
    by: AKS, on its virtual node
    source: MicrosoftDocs/azure-aks-docs:articles/aks/virtual-nodes-cli.md

  - on: [oke]
    labels: {oci.oraclecloud.com/node.info.managed: "?"}
    source: oracle-quickstart/oci-hpc-oke:docs/replacing-the-boot-volume-of-self-managed-nodes.md
  # The autoscaler expects no value, and Oracle's manifests `present`. A script's `--register-with-taints` replaces earlier ones.
  - on: [oke]
    when: {machine: [vm.gpu*, bm.gpu*]}
    unless: {machine: &oke-amd [bm.gpu.mi*], script: ["*"]}
    taints: ["nvidia.com/gpu=?"]
    by: OKE, on every pool with NVIDIA GPUs
    source:
      - kubernetes/autoscaler:cluster-autoscaler/cloudprovider/oci/nodepools/oci_manager.go
      - oracle-quickstart/oci-hpc-oke:manifests/nccl-tests/kueue/BM.GPU.RTXPRO.8.yaml
      - kubernetes/kubernetes:pkg/util/flag/flags.go
  - on: [oke]
    when: {machine: *oke-amd}
    unless: {script: ["*"]}
    taints: [amd.com/gpu=present]
    by: OKE, on every pool with AMD GPUs
    source: oracle-quickstart/oci-hpc-oke:terraform/oke-addons.tf

  - on: [doks]
    when: {machine: &doks-amd [gpu-mi*]}
    labels: {doks.digitalocean.com/gpu-brand: amd}
    taints: [amd.com/gpu]
    by: DigitalOcean, on every pool with AMD GPUs
    source:
      - &doks https://docs.digitalocean.com/products/kubernetes/details/managed/
      - &droplets https://docs.digitalocean.com/products/droplets/details/features/
  - on: [doks]
    when: {machine: [gpu-*]}
    unless: {machine: *doks-amd}
    labels: {doks.digitalocean.com/gpu-brand: nvidia}
    taints: [nvidia.com/gpu]
    by: DigitalOcean, on every pool with NVIDIA GPUs
    source: [*doks, *droplets]

  - on: [eks, gke, aks, other]
    when: {image: ["*windows*"]}
    labels: {kubernetes.io/os: windows}
    source: *aks-labels

  - on: [kops]
    labels: {kops.k8s.io/instancegroup: $name}
    source: kubernetes/kops:pkg/apis/kops/instancegroup.go
  - on: [kops]
    when: {role: [node]}
    labels: {node-role.kubernetes.io/node: ""}
    source: &kops-labels kubernetes/kops:pkg/nodelabels/builder.go
  # Releases before 1.24 set `master` instead.
  - on: [kops]
    when: {role: [master, control*plane]}
    labels:
      node-role.kubernetes.io/control-plane: ""
      node-role.kubernetes.io/master: "?"
      node-role.kubernetes.io/api-server: "?"
      kops.k8s.io/kops-controller-pki: ""
    taints: [node-role.kubernetes.io/control-plane]
    by: kOps, on every control plane
    source: [*kops-labels, &kops-groups kubernetes/kops:upup/pkg/fi/cloudup/populate_instancegroup_spec.go]
  - on: [kops]
    when: {role: [apiserver]}
    labels: {node-role.kubernetes.io/api-server: ""}
    taints: [node-role.kubernetes.io/api-server]
    by: kOps, on every API server node
    source: [*kops-labels, *kops-groups]
  - on: [kops]
    when: {spot: *spot}
    labels: {node-role.kubernetes.io/spot-worker: "true"}
    source: kubernetes/kops:pkg/nodeidentity/aws/identify.go
  - on: [kops]
    when: {accelerator: ["*"], machine: [g*.*, p*.*]}
    labels: {kops.k8s.io/gpu: "1"}
    taints: [nvidia.com/gpu]
    by: kOps, on GPU machines when `nvidiaGPU` is enabled
    source: *kops-groups
  # The Cluster, which may be kept elsewhere, can enable `nvidiaGPU` for every group.
  - on: [kops]
    when: {machine: [g*.*, p*.*]}
    labels: {kops.k8s.io/gpu: "?"}
    source: *kops-groups
  - on: [kops]
    when: {sandbox: ["true"]}
    labels: {kops.k8s.io/gvisor: "1"}
    source: *kops-groups

  - on: [kubeadm]
    labels: {node-role.kubernetes.io/control-plane: ""}
    source: &kubeadm kubernetes/enhancements:keps/sig-cluster-lifecycle/kubeadm/2067-rename-master-label-taint/README.md
  - on: [kubeadm]
    unless: {schedulable: ["true"]}
    taints: [node-role.kubernetes.io/control-plane]
    by: kubeadm, on every control plane
    source: *kubeadm

  - {on: [rke], when: {role: [worker]}, labels: {node-role.kubernetes.io/worker: "true"}, source: &rke rancher/rke:cluster/hosts.go}
  - {on: [rke], when: {role: [etcd]}, labels: {node-role.kubernetes.io/etcd: "true"}, source: *rke}
  - {on: [rke], when: {role: [controlplane]}, labels: {node-role.kubernetes.io/controlplane: "true"}, source: *rke}
  - on: [rke]
    when: {role: [etcd]}
    unless: {schedulable: ["true"]}
    taints: ["node-role.kubernetes.io/etcd=true:NoExecute"]
    by: RKE, on a node that is no worker
    source: *rke
  - on: [rke]
    when: {role: [controlplane]}
    unless: {schedulable: ["true"]}
    taints: [node-role.kubernetes.io/controlplane=true]
    by: RKE, on a node that is no worker
    source: *rke

  - on: [k0s]
    when: {role: [single, controller+worker]}
    labels: {node-role.kubernetes.io/control-plane: "true", node.k0sproject.io/role: control-plane}
    source: &k0s k0sproject/k0s:docs/worker-node-config.md
  - on: [k0s]
    when: {role: [controller+worker], version: &before-1-33 ["*1.2?.*", "*1.30.*", "*1.31.*", "*1.32.*"]}
    unless: {schedulable: ["true"]}
    taints: [node-role.kubernetes.io/master]
    by: k0s before 1.33, on a controller that is also a worker
    source: https://github.com/k0sproject/k0s/commit/49ed4078e3
  - on: [k0s]
    when: {role: [controller+worker]}
    unless: {schedulable: ["true"], version: *before-1-33}
    taints: [node-role.kubernetes.io/control-plane]
    by: k0s, on a controller that is also a worker
    source: *k0s

  # Newer releases no longer set `master`, and a server need not run etcd.
  - on: [k3s]
    when: {role: [server]}
    labels:
      node-role.kubernetes.io/control-plane: "true"
      node-role.kubernetes.io/master: "?"
      node-role.kubernetes.io/etcd: "?"
    source: [k3s-io/k3s:pkg/util/labels.go, rancher/rke2-docs:docs/install/server_roles.md]

  - on: [talos]
    when: {role: [controlplane, init]}
    labels: {node-role.kubernetes.io/control-plane: ""}
    source: &talos siderolabs/talos:pkg/machinery/config/types/v1alpha1/v1alpha1_k8s_bridge.go
  - on: [talos]
    when: {role: [controlplane, init]}
    unless: {schedulable: ["true"]}
    taints: [node-role.kubernetes.io/control-plane]
    by: Talos, unless `allowSchedulingOnControlPlanes` is set
    source: *talos

# Tolerations that a platform gives to a pod which selects a label, or one value of it.
tolerations:
  - on: gke
    selects: kubernetes.io/arch=arm64
    tolerates: kubernetes.io/arch
    by: GKE, for a pod that selects Arm
    source: *gke-arm
  - on: gke
    selects: kubernetes.io/os=windows
    tolerates: node.kubernetes.io/os
    by: GKE, for a pod that selects Windows
    source: *gke-windows
  - on: gke
    selects: cloud.google.com/compute-class
    tolerates: cloud.google.com/compute-class
    by: GKE, for a pod that selects a ComputeClass
    source: https://cloud.google.com/kubernetes-engine/docs/how-to/node-attributes-compute-classes

# The admission plugins that a platform runs, of those that Kubernetes leaves off.
#
#   node-labels  patterns for the labels of its nodes that tell it from the other platforms
#   may-run      plugins of which its source does not say whether they run
plugins:
  - on: eks
    runs: [ExtendedResourceToleration]
    source: awsdocs/amazon-eks-user-guide:latest/ug/clusters/platform-versions.adoc
  - on: gke
    runs: [ExtendedResourceToleration]
    source: *gke-gpus
  - on: aks
    runs: [ExtendedResourceToleration, PodNodeSelector]
    source: MicrosoftDocs/azure-aks-docs:articles/aks/faq.yml
  - on: other
    node-labels: [oke.oraclecloud.com/*, oci.oraclecloud.com/node.info.managed]
    runs: [ExtendedResourceToleration]
    source: https://docs.oracle.com/en-us/iaas/Content/ContEng/Reference/contengadmissioncontrollers.htm
  - on: other
    node-labels: [doks.digitalocean.com/*]
    may-run: [ExtendedResourceToleration]
    source: *doks

# PriorityClasses that a platform allows only in a namespace whose ResourceQuota covers them.
priorities:
  - on: gke
    classes: [system-cluster-critical, system-node-critical]
    covered-in: [kube-system]
    source: [https://github.com/NVIDIA/aicr/pull/921, https://github.com/fluxcd/flux2/pull/3879]
