# Sources of pools that are only field paths and a spelling. A new one needs a row here and a case in fixtures/cases.
#
#   from         `group/Kind` of an object, or the type of a CloudFormation resource
#   node-kind    in place of `platform`, the kind of its nodes in platforms.yaml
#   each         the pools within it; `a[]` is each item. The fields below start there, and `/a` starts at the top.
#   unless       no pool if one of these is set
#   settings     its row in pool-settings.yaml, which says what its other settings can change
#   name         the first path that is set, else `named`, else the object's own name
#   name-prefix  the start of a name that the provider completes; with `name` too, it may be either
#   form         `objects` (the default) or `strings` for `key=value:Effect`
#   spelling     `kubernetes` (the default), `enum` for NO_SCHEDULE or `kebab` for no-schedule
#   min          sizes that are all zero, where set, in a pool that an autoscaler must grow from no nodes
#   max          its largest size: the first that is set and is not zero, or else such a one of `max-per-zone`
#   replicas     from the top: its size, where another object may let an autoscaler change that
#   name-label   a label that holds the pool's name, besides those of its platform
#   traits       where to read what makes the platform add labels and taints; of several paths, the first that is set
#   source       a URL, or `owner/repository:path` on GitHub
pools:
  - from: [infrastructure.cluster.x-k8s.io/AWSManagedMachinePool]
    source: datreeio/CRDs-catalog:infrastructure.cluster.x-k8s.io/awsmanagedmachinepool_v1beta2.json
    settings: eks-node-group
    platform: eks
    each: spec
    name: [eksNodegroupName]
    generates-name: true
    taints: taints
    spelling: kebab
    labels: labels
    max: [scaling.maxSize]
    traits: {instance-types: instanceType, disk: diskSize, spot: capacityType, image: amiType, zones: availabilityZones}
  - from: [infrastructure.cluster.x-k8s.io/AzureManagedMachinePool]
    source: datreeio/CRDs-catalog:infrastructure.cluster.x-k8s.io/azuremanagedmachinepool_v1beta1.json
    settings: aks-pool
    platform: aks
    each: spec
    name: [name]
    taints: taints
    labels: nodeLabels
    max: [scaling.maxSize]
    traits: &camel-aks
      instance-types: [sku, vmSize]
      max-pods: maxPods
      disk: [osDiskSizeGB, osDiskSizeGb]
      other-disks: kubeletDiskType
      spot: scaleSetPriority
      image: osType
      mode: mode
  - from: [infrastructure.cluster.x-k8s.io/GCPManagedMachinePool]
    source: datreeio/CRDs-catalog:infrastructure.cluster.x-k8s.io/gcpmanagedmachinepool_v1beta1.json
    settings: gke-pool
    platform: gke
    each: spec
    name: [nodePoolName]
    taints: kubernetesTaints
    labels: kubernetesLabels
    traits:
      instance-types: [instanceType, machineType]
      zones: nodeLocations
      max-pods: maxPodsPerNode
      disk: [diskSizeGB, diskSizeGb]
      image: imageType
  - from: [machine.openshift.io/MachineSet]
    source:
      - openshift/api:machine/v1beta1/types_machine.go
      - openshift/api:machine/v1beta1/types_machineset.go
      - openshift/api:machine/v1beta1/types_awsprovider.go
      - openshift/api:machine/v1beta1/types_azureprovider.go
      - openshift/api:machine/v1beta1/types_gcpprovider.go
    each: spec.template.spec
    settings: openshift-machine
    replicas: spec.replicas
    taints: taints
    labels: metadata.labels
    implies: [node-role.kubernetes.io/worker]
    traits:
      instance-types: [providerSpec.value.instanceType, providerSpec.value.vmSize, providerSpec.value.machineType]
      location: [providerSpec.value.placement.region, providerSpec.value.location]
      zones: [providerSpec.value.placement.availabilityZone, providerSpec.value.zone]
  - from: [hypershift.openshift.io/NodePool]
    source: openshift/hypershift:api/hypershift/v1beta1/nodepool_types.go
    each: spec
    settings: hypershift
    cluster: [clusterName]
    taints: taints
    labels: nodeLabels
    max: [autoScaling.max, replicas]
    name-label: hypershift.openshift.io/nodePool
    implies: [node-role.kubernetes.io/worker]
  - from: [core.gardener.cloud/Shoot]
    source: gardener/gardener:pkg/apis/core/v1beta1/types_shoot.go
    settings: gardener
    each: spec.provider.workers[]
    name: [name]
    cluster: [/metadata.name]
    taints: taints
    labels: labels
    max: [maximum]
    name-label: worker.gardener.cloud/pool
    traits: {instance-types: machine.type, zones: zones}
  - from: [eks.services.k8s.aws/Nodegroup]
    source: datreeio/CRDs-catalog:eks.services.k8s.aws/nodegroup_v1alpha1.json
    settings: eks-node-group
    platform: eks
    each: spec
    name: [name]
    cluster: [clusterName, clusterRef.from.name]
    taints: taints
    spelling: enum
    labels: labels
    min: [scalingConfig.minSize, scalingConfig.desiredSize]
    max: [scalingConfig.maxSize]
    traits: {instance-types: instanceTypes, disk: diskSize, spot: capacityType, image: amiType}
  - from: [container.cnrm.cloud.google.com/ContainerNodePool]
    source: datreeio/CRDs-catalog:container.cnrm.cloud.google.com/containernodepool_v1beta1.json
    settings: gke-pool
    platform: gke
    each: spec
    name: [resourceID]
    cluster: [clusterRef.name]
    taints: nodeConfig.taint
    spelling: enum
    labels: nodeConfig.labels
    min: [autoscaling.totalMinNodeCount, autoscaling.minNodeCount]
    max: [autoscaling.totalMaxNodeCount]
    max-per-zone: [autoscaling.maxNodeCount, nodeCount, initialNodeCount]
    traits: &camel-gke
      instance-types: nodeConfig.machineType
      location: location
      zones: nodeLocations
      spot: nodeConfig.spot
      preemptible: nodeConfig.preemptible
      accelerator: nodeConfig.guestAccelerator
      image: nodeConfig.imageType
      sandbox: nodeConfig.sandboxConfig
      queued: queuedProvisioning.enabled
      disk: nodeConfig.diskSizeGb
      other-disks: [nodeConfig.ephemeralStorageLocalSsdConfig, nodeConfig.ephemeralStorageConfig]
      max-pods: maxPodsPerNode
      threads-per-core: nodeConfig.advancedMachineFeatures.threadsPerCore
  - from: [container.gcp.upbound.io/NodePool, container.gcp.m.upbound.io/NodePool]
    source: crossplane-contrib/provider-upjet-gcp:apis/cluster/container/v1beta2/zz_nodepool_types.go
    settings: gke-pool
    platform: gke
    each: spec.forProvider
    cluster: [cluster, clusterRef.name]
    taints: nodeConfig.taint
    spelling: enum
    labels: nodeConfig.labels
    min: [autoscaling.totalMinNodeCount, autoscaling.minNodeCount]
    max: [autoscaling.totalMaxNodeCount]
    max-per-zone: [autoscaling.maxNodeCount, nodeCount, initialNodeCount]
    traits: *camel-gke
  - from: [eks.aws.upbound.io/NodeGroup, eks.aws.m.upbound.io/NodeGroup]
    source: datreeio/CRDs-catalog:eks.aws.upbound.io/nodegroup_v1beta2.json
    settings: eks-node-group
    platform: eks
    each: spec.forProvider
    cluster: [clusterName, clusterNameRef.name]
    taints: taint
    spelling: enum
    labels: labels
    min: [scalingConfig.minSize, scalingConfig.desiredSize]
    max: [scalingConfig.maxSize]
    traits: {instance-types: instanceTypes, disk: diskSize, spot: capacityType, image: amiType}
  - from: [containerservice.azure.upbound.io/KubernetesClusterNodePool, containerservice.azure.m.upbound.io/KubernetesClusterNodePool]
    source: crossplane-contrib/provider-upjet-azure:apis/cluster/containerservice/v1beta2/zz_kubernetesclusternodepool_types.go
    settings: aks-pool
    platform: aks
    each: spec.forProvider
    cluster: [kubernetesClusterIdRef.name]
    taints: nodeTaints
    form: strings
    labels: nodeLabels
    min: [minCount, nodeCount]
    max: [maxCount, nodeCount]
    traits: {<<: *camel-aks, spot: priority}
  - &aso
    from: [containerservice.azure.com/ManagedClustersAgentPool]
    source: datreeio/CRDs-catalog:containerservice.azure.com/managedclustersagentpool_v1api20240402preview.json
    settings: aks-pool
    platform: aks
    each: spec
    name: [azureName, name]
    cluster: [owner.name]
    taints: nodeTaints
    startup-taints: nodeInitializationTaints
    form: strings
    labels: nodeLabels
    min: [minCount, count]
    max: [maxCount, count]
    traits: *camel-aks
  - <<: *aso
    from: [containerservice.azure.com/ManagedCluster]
    source: datreeio/CRDs-catalog:containerservice.azure.com/managedcluster_v1api20240901.json
    each: spec.agentPoolProfiles[]
    cluster: [/metadata.name]
  - from: [nfd.k8s-sigs.io/NodeFeatureRule]
    source: datreeio/CRDs-catalog:nfd.k8s-sigs.io/nodefeaturerule_v1alpha1.json
    each: spec.rules[]
    name: [name]
    taints: taints
    labels: labels
    touches-nodes: true

  - from: ["AWS::EKS::Nodegroup"]
    source: eksctl-io/eksctl:pkg/goformation/cloudformation/eks/aws-eks-nodegroup.go
    settings: eks-node-group
    platform: eks
    each: Properties
    name: [NodegroupName]
    generates-name: true
    cluster: [ClusterName]
    taints: Taints
    form: capitalised
    spelling: enum
    labels: Labels
    min: [ScalingConfig.MinSize, ScalingConfig.DesiredSize]
    max: [ScalingConfig.MaxSize]
    traits: {instance-types: InstanceTypes, disk: DiskSize, spot: CapacityType, image: AmiType}
