# Keys that Kubernetes, the platforms and common add-ons define. `*` stands for any run of characters.

# Start-up and condition taints. They go away, so they never make a pod unschedulable for good.
passing-taints:
  - node.kubernetes.io/not-ready
  - node.kubernetes.io/unreachable
  - node.kubernetes.io/memory-pressure
  - node.kubernetes.io/disk-pressure
  - node.kubernetes.io/pid-pressure
  - node.kubernetes.io/network-unavailable
  - node.kubernetes.io/unschedulable
  - node.kubernetes.io/out-of-service
  - node.cloudprovider.kubernetes.io/uninitialized
  - node.cloudprovider.kubernetes.io/shutdown
  - node.cluster.x-k8s.io/uninitialized
  - node.cluster.x-k8s.io/outdated-revision
  - ToBeDeletedByClusterAutoscaler
  - DeletionCandidateOfClusterAutoscaler
  - "*-taint.cluster-autoscaler.kubernetes.io/*"
  - karpenter.sh/disrupted
  - karpenter.sh/disruption
  - karpenter.sh/unregistered
  - readiness.k8s.io/*
  - node.cilium.io/agent-not-ready
  - cni.istio.io/not-ready
  - "*/agent-not-ready"
  - cloud.google.com/impending-node-termination
  - aws-node-termination-handler/*

standing-taints:
  - CriticalAddonsOnly
  - nvidia.com/gpu
  - amd.com/gpu
  - google.com/tpu
  - aws.amazon.com/neuron
  - aws.amazon.com/neuroncore
  - kubernetes.io/arch
  - kubernetes.io/os
  - node.kubernetes.io/os
  - sandbox.gke.io/runtime
  - cloud.google.com/compute-class
  - cloud.google.com/gke-spot
  - cloud.google.com/gke-preemptible
  - components.gke.io/gke-managed-components
  - kubernetes.azure.com/scalesetpriority
  - eks.amazonaws.com/compute-type
  - virtual-kubelet.io/provider

# As a label or a taint. `controlplane` and `etcd` are RKE1's.
control-plane:
  - node-role.kubernetes.io/control-plane
  - node-role.kubernetes.io/master
  - node-role.kubernetes.io/controlplane
  - node-role.kubernetes.io/etcd

# Taints that Kubernetes no longer sets, each with its successor.
dead-taints:
  node.alpha.kubernetes.io/notReady: node.kubernetes.io/not-ready
  node.alpha.kubernetes.io/unreachable: node.kubernetes.io/unreachable
  node.kubernetes.io/out-of-disk: node.kubernetes.io/disk-pressure

# Beta labels, which nodes still carry beside the stable ones.
label-aliases:
  beta.kubernetes.io/os: kubernetes.io/os
  beta.kubernetes.io/arch: kubernetes.io/arch
  beta.kubernetes.io/instance-type: node.kubernetes.io/instance-type
  failure-domain.beta.kubernetes.io/zone: topology.kubernetes.io/zone
  failure-domain.beta.kubernetes.io/region: topology.kubernetes.io/region

# Labels that hold a pool's name. A selector on one of them aims at that pool.
pool-name-labels:
  - eks.amazonaws.com/nodegroup
  - alpha.eksctl.io/nodegroup-name
  - karpenter.sh/nodepool
  - karpenter.sh/provisioner-name
  - cloud.google.com/gke-nodepool
  - kubernetes.azure.com/agentpool
  - agentpool
  - kops.k8s.io/instancegroup
  - doks.digitalocean.com/node-pool
  - k8s.scaleway.com/pool-name
  - hypershift.openshift.io/nodePool
  - worker.gardener.cloud/pool

# Platform labels that follow from the declaration, so a pool that does not show one lacks it.
declared-labels:
  - eks.amazonaws.com/capacityType
  - eks.amazonaws.com/compute-type
  - cloud.google.com/gke-spot
  - cloud.google.com/gke-preemptible
  - cloud.google.com/gke-accelerator
  - kubernetes.azure.com/scalesetpriority
  - sandbox.gke.io/runtime

# Labels that kubelets and add-ons set at run time. Their values are unknown.
runtime-labels:
  - kubernetes.io/*
  - beta.kubernetes.io/*
  - node.kubernetes.io/*
  - "*.node.kubernetes.io/*"
  - topology.*
  - "*.csi.*"
  - k8s.io/*
  - nvidia.com/*
  - "*.nvidia.com/*"
  - amd.com/*
  - "*.amd.com/*"
  - "*.intel.com/*"
  - kubevirt.io/*
  - "*.kubevirt.io/*"
  - extensions.talos.dev/*
  - node.openshift.io/*
  - machine.openshift.io/*
  - "*.k3s.cattle.io/*"
  - doks.digitalocean.com/*
  - lke.linode.com/*
  - k8s.scaleway.com/node
  - k8s.scaleway.com/pool
  - worker.gardener.cloud/*
  - node.k0sproject.io/*
  - oci.oraclecloud.com/*
  - oke.oraclecloud.com/*

platform-labels:
  eks: [eks.amazonaws.com/*, k8s.amazonaws.com/*, vpc.amazonaws.com/*, alpha.eksctl.io/*, aws.amazon.com/*]
  gke: [cloud.google.com/*, "*.gke.io/*"]
  aks: [kubernetes.azure.com/*, accelerator, storageprofile, storagetier]

# Labels whose value Karpenter picks to suit the pod, where the pool leaves them open.
karpenter-labels:
  - kubernetes.io/os
  - kubernetes.io/arch
  - node.kubernetes.io/instance-type
  - node.kubernetes.io/windows-build
  - topology.kubernetes.io/zone
  - topology.kubernetes.io/region
  - topology.k8s.aws/zone-id
  - karpenter.sh/capacity-type
  - karpenter.sh/initialized
  - karpenter.sh/registered
  - karpenter.k8s.aws/*
  - karpenter.azure.com/*
  - eks.amazonaws.com/instance-*

# Labels that every worker has, so that they single out no pool.
worker-labels:
  - node-role.kubernetes.io/worker
  - node-role.kubernetes.io/node

# Further keys that `misspelt-key` knows.
other-labels:
  - kubernetes.io/hostname
  - kubernetes.io/role
  - node-role.kubernetes.io/infra
  - kubernetes.azure.com/mode
  - kubernetes.azure.com/priority
  - cloud.google.com/compute-class
  - cloud.google.com/machine-family
  - cloud.google.com/gke-tpu-accelerator
  - cloud.google.com/gke-tpu-topology
  - nvidia.com/gpu
  - nvidia.com/gpu.present

# Labels that show a pool has accelerators.
accelerator-labels:
  - nvidia.com/gpu*
  - amd.com/gpu*
  - cloud.google.com/gke-accelerator
  - cloud.google.com/gke-tpu-accelerator
  - k8s.amazonaws.com/accelerator
  - kubernetes.azure.com/accelerator
  - "*/instance-gpu-*"
  - accelerator
