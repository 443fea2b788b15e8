# Where custom resources keep their pods. `custom-resources` in .taintlint.yaml takes rows of the same shape.
#
#   pods                 paths to maps that hold tolerations, nodeSelector and affinity; `a[]` is each item, `*` each key
#   defaults             maps whose scheduling fields the pods inherit
#   having               a pod is there only if it has one of these fields
#   completed-elsewhere  its controller or caller often adds tolerations, so a verdict is at most a warning
#   daemon               it runs on every node, as a DaemonSet does
resources:
  - {group: argoproj.io, kinds: [Rollout], pods: [spec.template.spec]}
  - group: argoproj.io
    kinds: [Workflow, WorkflowTemplate, ClusterWorkflowTemplate]
    pods: ["spec.templates[]"]
    defaults: [spec.templateDefaults, spec]
    having: [container, script, containerSet]
    completed-elsewhere: true
  - group: argoproj.io
    kinds: [CronWorkflow]
    pods: ["spec.workflowSpec.templates[]"]
    defaults: [spec.workflowSpec.templateDefaults, spec.workflowSpec]
    having: [container, script, containerSet]
    completed-elsewhere: true
  - {group: serving.knative.dev, kinds: [Service], pods: [spec.template.spec]}
  - {group: apps.openshift.io, kinds: [DeploymentConfig], pods: [spec.template.spec]}
  - {group: kubevirt.io, kinds: [VirtualMachine], pods: [spec.template.spec]}
  - {group: kubevirt.io, kinds: [VirtualMachineInstance], pods: [spec]}
  - {group: monitoring.coreos.com, kinds: [Prometheus, PrometheusAgent, Alertmanager, ThanosRuler], pods: [spec]}
  - {group: keda.sh, kinds: [ScaledJob], pods: [spec.jobTargetRef.template.spec]}
  - {group: postgresql.cnpg.io, kinds: [Cluster], pods: [spec.affinity]}
  - {group: postgresql.cnpg.io, kinds: [Pooler], pods: [spec.template.spec]}
  - group: kafka.strimzi.io
    kinds: [Kafka, KafkaNodePool, KafkaConnect]
    pods: [spec.*.template.pod, spec.template.pod, spec.template.buildPod]
  - group: ceph.rook.io
    kinds: [CephCluster]
    pods:
      - spec.placement.*
      - spec.storage.storageClassDeviceSets[].placement
      - spec.storage.storageClassDeviceSets[].preparePlacement
    defaults: [spec.placement.all]
  - {group: elasticsearch.k8s.elastic.co, kinds: [Elasticsearch], pods: ["spec.nodeSets[].podTemplate.spec"]}
  - {group: kibana.k8s.elastic.co, kinds: [Kibana], pods: [spec.podTemplate.spec]}
  - {group: agent.k8s.elastic.co, kinds: [Agent], pods: [spec.*.podTemplate.spec]}
  - {group: ray.io, kinds: [RayCluster], pods: [spec.headGroupSpec.template.spec, "spec.workerGroupSpecs[].template.spec"]}
  - group: ray.io
    kinds: [RayJob, RayService]
    pods: [spec.*.headGroupSpec.template.spec, "spec.*.workerGroupSpecs[].template.spec"]
  - {group: kubeflow.org, kinds: [MPIJob, PyTorchJob, TFJob, XGBoostJob], pods: [spec.*.*.template.spec]}
  - {group: kubeflow.org, kinds: [Notebook], pods: [spec.template.spec], completed-elsewhere: true}
  - {group: sparkoperator.k8s.io, kinds: [SparkApplication], pods: [spec.driver, spec.executor], defaults: [spec]}
  - group: sparkoperator.k8s.io
    kinds: [ScheduledSparkApplication]
    pods: [spec.template.driver, spec.template.executor]
    defaults: [spec.template]
  - group: tekton.dev
    kinds: [TaskRun, PipelineRun]
    pods: [spec.podTemplate, spec.taskRunTemplate.podTemplate, "spec.taskRunSpecs[].podTemplate"]
    defaults: [spec.podTemplate, spec.taskRunTemplate.podTemplate]
    completed-elsewhere: true
  - {group: actions.github.com, kinds: [AutoscalingRunnerSet], pods: [spec.template.spec, spec.listenerTemplate.spec]}
  - {group: actions.summerwind.dev, kinds: [RunnerDeployment, RunnerSet], pods: [spec.template.spec]}
  - group: flink.apache.org
    kinds: [FlinkDeployment]
    pods: [spec.jobManager.podTemplate.spec, spec.taskManager.podTemplate.spec]
    defaults: [spec.podTemplate.spec]
  - {group: apps.kruise.io, kinds: [CloneSet, StatefulSet], pods: [spec.template.spec]}
  - {group: apps.kruise.io, kinds: [DaemonSet], pods: [spec.template.spec], daemon: true}
  - {group: jobset.x-k8s.io, kinds: [JobSet], pods: ["spec.replicatedJobs[].template.spec.template.spec"]}
  - group: leaderworkerset.x-k8s.io
    kinds: [LeaderWorkerSet]
    pods: [spec.leaderWorkerTemplate.leaderTemplate.spec, spec.leaderWorkerTemplate.workerTemplate.spec]

# API groups whose `tolerations` are about something other than pods and nodes, or are patterns.
look-alikes:
  - "*.karmada.io"
  - "*.open-cluster-management.io"
  - "*.gardener.cloud"
  - "*.kubernetes-fleet.io"
  - "*.kubeadmiral.io"
  - resource.k8s.io
  - apiextensions.k8s.io
  - admissionregistration.k8s.io
  - "*kyverno.io"
  - "*.gatekeeper.sh"
