# kubectl create namespace linetrail
# kubectl -n linetrail create secret generic linetrail-token --from-literal=token=$(openssl rand -hex 24)
# kubectl -n linetrail create secret generic linetrail-store --from-literal=url=postgresql://USER:PASSWORD@HOST/DATABASE
# kubectl apply -k docker
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: linetrail
resources:
  - kubernetes/replicas.yaml
  - kubernetes/proxy.yaml
  - kubernetes/scaling.yaml # needs KEDA and the Prometheus Operator
images:
  - name: linetrail
    newName: registry.example.org/linetrail # where you pushed the image
    newTag: "0.3.0"
configMapGenerator:
  - name: nginx
    files: [nginx/nginx.conf, kubernetes/replicas.conf]
secretGenerator:
  - name: linetrail-settings # a secret, as cameras' URLs hold passwords
    files: [linetrail.toml]
