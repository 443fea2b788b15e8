"""Repositories that grow along one axis, and the command that each one tries."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

Files = dict[str, str]
HOST, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
AWS_TYPES = Path(__file__).resolve().parent.parent / "rules/machines/aws.tsv"


@dataclass(frozen=True)
class Axis:
    what: str
    size: int
    files: Callable[[int], Files]
    arguments: tuple[str, ...] = (".",)


def node(index: int) -> str:
    return f"""---
apiVersion: v1
kind: Node
metadata:
  name: node-{index}
  labels: {{{HOST}: node-{index}, {ZONE}: zone-{index % 3}}}
"""


def deployment(name: str, *fields: str, replicas: int = 3, container: str = "") -> str:
    spec = "".join(f"      {field}\n" for field in fields)
    return f"""---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}}}
spec:
  replicas: {replicas}
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata: {{labels: {{app: {name}, part-of: shop}}}}
    spec:
      containers: [{{name: app, image: app:1, {container}}}]
{spec}"""


def term(key: str, app: str, more: str = "") -> str:
    return f"[{{topologyKey: {key}, labelSelector: {{matchLabels: {{part-of: shop, app: {app}}}}}, {more}}}]"


def clusters(count: int) -> Files:
    files = {}
    for index in range(count):
        files[f"clusters/c{index}/cluster.yaml"] = f"""apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {{name: c{index}, region: eu-west-1}}
managedNodeGroups: [{{name: general}}]
"""
        files[f"clusters/c{index}/apps/all.yaml"] = "".join(deployment(f"app-{app}") for app in range(10))
    return files


def cluster_snapshots(count: int) -> Files:
    apps = [f"app-{app}" for app in range(20)]
    snapshot = "version: 1\nsource: cluster\npools: [{name: general, kind: group}]\nworkloads:\n"
    snapshot += "".join(f"- {{kind: Deployment, namespace: default, name: {app}, spec: {{}}}}\n" for app in apps)
    files = {}
    for index in range(count):
        files[f".taintlint/c{index}.yaml"] = snapshot
        files |= {f"clusters/c{index}/{app}.yaml": deployment(app) for app in apps}
    return files


def taint_commands(count: int) -> Files:
    lines = (
        f"kubectl taint nodes node-{index} team=t{index}:NoSchedule\nkubectl taint nodes node-{index} new-\n"
        for index in range(count // 2)
    )
    return {"setup.sh": "".join(lines), "app.yaml": deployment("web")}


def pinned(count: int) -> Files:
    apps = (deployment(f"app-{index}", f"nodeSelector: {{{HOST}: node-{index}}}") for index in range(count))
    return {"nodes.yaml": "".join(map(node, range(count))), "apps.yaml": "".join(apps)}


def gpu_pods(count: int) -> Files:
    status = "status: {allocatable: {cpu: 8, memory: 32Gi, pods: 110, nvidia.com/gpu: 8}}\n"
    request = "resources: {limits: {nvidia.com/gpu: 1}}"
    return {
        ".taintlint.yaml": "clusters:\n  metal: {platform: other, nodes: [nodes.yaml], workloads: [apps.yaml]}\n",
        "nodes.yaml": "".join(node(index) + status for index in range(count)),
        "apps.yaml": "".join(deployment(f"app-{index}", container=request) for index in range(count)),
    }


def constrained(count: int) -> Files:
    def app(index: int) -> str:
        name = f"app-{index}"
        spread = term(ZONE, name, "maxSkew: 1, whenUnsatisfiable: DoNotSchedule")
        near, apart = term(ZONE, f"app-{index // 2}"), term(HOST, name)
        affinity = f"{{podAffinity: {{{REQUIRED}: {near}}}, podAntiAffinity: {{{REQUIRED}: {apart}}}}}"
        port = f"ports: [{{containerPort: 80, hostPort: {8000 + index % 100}}}]"
        return deployment(name, f"topologySpreadConstraints: {spread}", f"affinity: {affinity}", container=port)

    return {"nodes.yaml": "".join(map(node, range(count // 2))), "apps.yaml": "".join(map(app, range(count)))}


def local_volumes(count: int) -> Files:
    def app(index: int) -> str:
        name, on_node = f"data-{index}", f"{{key: {HOST}, operator: In, values: [node-{index}]}}"
        return f"""---
apiVersion: v1
kind: PersistentVolume
metadata: {{name: {name}}}
spec: {{nodeAffinity: {{required: {{nodeSelectorTerms: [{{matchExpressions: [{on_node}]}}]}}}}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {{name: {name}}}
spec: {{volumeName: {name}}}
""" + deployment(name, f"volumes: [{{name: data, persistentVolumeClaim: {{claimName: {name}}}}}]")

    return {"nodes.yaml": "".join(map(node, range(count))), "apps.yaml": "".join(map(app, range(count)))}


def karpenter_types(count: int) -> Files:
    """NodePools that list 100 machine types each, and a workload with a request of its own for every second type."""
    types = [line.split("\t")[0] for line in AWS_TYPES.read_text().splitlines() if not line.startswith("#")]

    def pool(index: int) -> str:
        listed = ", ".join(types[(index * 100 + offset) % len(types)] for offset in range(100))
        return f"""---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {{name: pool-{index}}}
spec:
  template:
    spec:
      requirements: [{{key: node.kubernetes.io/instance-type, operator: In, values: [{listed}]}}]
"""

    def app(index: int) -> str:
        selector = f"nodeSelector: {{karpenter.sh/nodepool: pool-{index // 50}}}"
        return deployment(f"app-{index}", selector, container=f"resources: {{requests: {{memory: {64 + index}Mi}}}}")

    return {"pools.yaml": "".join(map(pool, range(max(1, count // 100)))), "apps.yaml": "".join(map(app, range(count // 2)))}


def flux(name: str) -> str:
    return f"""---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}}}
spec: {{path: ./apps, sourceRef: {{kind: GitRepository, name: flux-system}}}}
"""


def bases(count: int) -> Files:
    files = {f"apps/a{index}/app.yaml": deployment(f"app-{index}") for index in range(count)}
    return files | {f"apps/a{index}/kustomization.yaml": "resources: [app.yaml]\n" for index in range(count)}


def overlays(count: int) -> Files:
    above = {f"live/a{index}/kustomization.yaml": f"resources: [../../apps/a{index}]\n" for index in range(count)}
    return bases(count) | above


def patches(count: int) -> Files:
    listed = (
        f"- patch: '{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: app-{index}}}, spec: {{replicas: 2}}}}'\n"
        for index in range(count)
    )
    apps = "".join(deployment(f"app-{index}") for index in range(count))
    return {"apps.yaml": apps, "kustomization.yaml": "resources: [apps.yaml]\npatches:\n" + "".join(listed)}


def flux_folder(count: int) -> Files:
    return bases(count) | {"flux.yaml": flux("apps")}


def flux_siblings(count: int) -> Files:
    return {f"apps/a{index}.yaml": flux(f"app-{index}") + deployment(f"app-{index}") for index in range(count)}


def misspelt(index: int) -> str:
    return deployment(f"app-{index}", "tolerations: [{key: gpu, operator: Exists, effect: NoShedule}]")


def named_paths(count: int) -> Files:
    return {".taintlint.yaml": "", "nodes.yaml": node(0)} | {f"apps/{index}.yaml": misspelt(index) for index in range(count)}


def configured_ignores(count: int) -> Files:
    entries = "".join(f"- {{rule: invalid-effect, path: 'apps/{index}/**'}}\n" for index in range(count))
    return {".taintlint.yaml": f"ignore:\n{entries}"} | {f"apps/{index}/app.yaml": misspelt(index) for index in range(count)}


def inline_ignores(count: int) -> Files:
    comment = "---\n# taintlint: ignore[invalid-effect]\n"
    return {"apps.yaml": "".join(misspelt(index).replace("---\n", comment) for index in range(count))}


def alias_documents(count: int) -> Files:
    """Written out, each would hold 59,049 lists of tolerations."""
    levels = "".join(f"l{level + 1}: &l{level + 1} [{', '.join([f'*l{level}'] * 9)}]\n" for level in range(5))
    return {"all.yaml": f"---\napiVersion: example.com/v1\nkind: Thing\nl0: &l0 {{tolerations: []}}\n{levels}" * count}


def one_line(count: int) -> Files:
    spec = {"nodeSelector": {"spot": True}, "tolerations": [{"key": "gpu", "effect": "NoShedule"}]}
    pod = {"apiVersion": "v1", "kind": "Pod", "spec": spec}
    pods = [pod | {"metadata": {"name": f"pod-{index}", "annotations": {"note": "é" * 200}}} for index in range(count // 2)]
    return {"all.json": json.dumps({"apiVersion": "v1", "kind": "List", "items": pods}, ensure_ascii=False)}


def git_generators(count: int) -> Files:
    files = {}
    for index in range(count):
        files[f"apps/a{index}/app.yaml"] = deployment(f"app-{index}")
        files[f"apps/a{index}/c{index}.json"] = '{"team": "shop"}'
        files[f"sets/s{index}.yaml"] = f"""apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: set-{index}}}
spec:
  generators: [{{git: {{files: [{{path: "apps/**/c{index}.json"}}]}}}}]
  template:
    metadata: {{name: app-{index}}}
    spec: {{source: {{path: "{{{{path}}}}"}}}}
"""
    return files


def values_of_one_name(count: int) -> Files:
    files = {}
    for index in range(count):
        files[f"a{index}/release.yaml"] = f"""apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: app-{index}}}
spec:
  chart: {{spec: {{chart: web}}}}
  valuesFrom: [{{kind: ConfigMap, name: values}}]
"""
        files[f"a{index}/values.yaml"] = f"""apiVersion: v1
kind: ConfigMap
metadata: {{name: values}}
data: {{values.yaml: "nodeSelector: {{pool: p{index}}}"}}
"""
    return files


def helmfile_environments(count: int) -> Files:
    environments = "".join(f"  e{index}: {{values: [{{pool: p{index}}}]}}\n" for index in range(count))
    return {"helmfile.yaml": f"environments:\n{environments}---\nreleases: [{{name: web, chart: shop/web}}]\n"}


def terragrunt_units(count: int) -> Files:
    group = """variable "name" {}
resource "aws_eks_node_group" "own" {
  cluster_name    = "shop"
  node_group_name = var.name
}
"""
    files = {}
    for index in range(count):
        files[f"groups/g{index}/main.tf"] = group
        unit = f'terraform {{ source = "../../groups/g{index}" }}\ninputs = {{ name = "pool-{index}" }}\n'
        files[f"live/g{index}/terragrunt.hcl"] = unit
    return files


def ansible_hosts(count: int) -> Files:
    agents = "".join(f"node-{index}\n" for index in range(1, count))
    files = {
        "hosts.ini": f"[server]\nnode-0\n[agent]\n{agents}[k3s_cluster:children]\nserver\nagent\n",
        "group_vars/all.yml": "k3s_version: v1.34.3+k3s1\napi_endpoint: node-0\nextra_agent_args: --node-label pool=own\n",
    }
    for index in range(1, count):
        files[f"host_vars/node-{index}.yml"] = f"extra_agent_args: --node-taint team=t{index % 40}:NoSchedule\n"
    return files


def dump(count: int) -> Iterator[str]:
    """What `kubectl get nodes,pods -A -o json` prints for so many pods, ten to a node and five to a Deployment."""
    yield '{"apiVersion": "v1", "items": [\n'
    for index in range(count // 10):
        labels = {HOST: f"node-{index}", ZONE: f"zone-{index % 3}", "eks.amazonaws.com/nodegroup": f"team-{index % 40}"}
        images = [{"names": [f"registry.example.com/app-{image}@sha256:{'0' * 64}"]} for image in range(25)]
        yield json.dumps({
            "apiVersion": "v1", "kind": "Node",
            "metadata": {"name": f"node-{index}", "labels": labels | {f"example.com/label-{key}": "on" for key in range(25)}},
            "spec": {"taints": [{"key": "dedicated", "value": f"team-{index % 40}", "effect": "NoSchedule"}]},
            "status": {"allocatable": {"cpu": "3920m", "memory": "14Gi", "pods": "58"}, "images": images},
        }, indent=4) + ",\n"
    for index in range(count):
        app, team = f"app-{index // 5}", f"team-{index // 5 % 40}"
        container = {
            "name": "app", "image": "app:1", "resources": {"requests": {"cpu": "100m", "memory": f"{64 + index // 5 % 500}Mi"}},
            "env": [{"name": f"SETTING_{setting}", "value": "x" * 40} for setting in range(20)],
        }
        yield json.dumps({
            "apiVersion": "v1", "kind": "Pod",
            "metadata": {
                "name": f"{app}-5d8c7b9f4-{index:05}", "namespace": team, "labels": {"app": app, "pod-template-hash": "5d8c7b9f4"},
                "ownerReferences": [{"kind": "ReplicaSet", "name": f"{app}-5d8c7b9f4", "controller": True}],
            },
            "spec": {
                "nodeName": f"node-{index // 10}", "nodeSelector": {"eks.amazonaws.com/nodegroup": team},
                "tolerations": [{"key": "dedicated", "value": team, "effect": "NoSchedule"}], "containers": [container],
            },
            "status": {"phase": "Running"},
        }, indent=4) + (",\n" if index + 1 < count else "\n")
    yield '], "kind": "List"}\n'


AXES = [
    Axis("overlays", 5000, overlays),
    Axis("patches in one overlay", 5000, patches),
    Axis("kustomizations under a Flux path", 5000, flux_folder),
    Axis("Flux Kustomizations that deploy their own folder", 5000, flux_siblings),
    Axis("ApplicationSets with a git generator", 5000, git_generators),
    Axis("HelmReleases with a ConfigMap of one name", 5000, values_of_one_name),
    Axis("environments of a helmfile", 2000, helmfile_environments),
    Axis("Terragrunt units", 2000, terragrunt_units),
    Axis("hosts of an Ansible inventory", 5000, ansible_hosts),
    Axis("PATH arguments", 5000, named_paths, ("--format", "short", "apps/*")),
    Axis("ignores in the configuration", 5000, configured_ignores),
    Axis("inline ignores in one file", 10_000, inline_ignores),
    Axis("documents full of aliases", 5000, alias_documents),
    Axis("findings on one line of JSON", 10_000, one_line),
    Axis("clusters in `pools`", 500, clusters, ("pools",)),
    Axis("clusters with a snapshot", 500, cluster_snapshots),
    Axis("`kubectl taint` lines", 10_000, taint_commands),
    Axis("nodes with a pod pinned to each, in `matrix`", 5000, pinned, ("matrix", "--format", "json")),
    Axis("workloads with a spread, pod affinity and a host port", 5000, constrained),
    Axis("nodes with a local volume on each", 5000, local_volumes),
    Axis("nodes and as many workloads that request a GPU", 5000, gpu_pods),
    Axis("Karpenter machine types", 10_000, karpenter_types),
]
