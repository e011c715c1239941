# A broker and a fleet of workers. Not run: see docs/deployment.md for what was checked.
# Set the workers' image, make a password of letters and digits, and apply it:
#   kubectl create secret generic millrace-broker --from-literal=password="$(openssl rand -hex 24)"
#   kubectl apply -f kubernetes.yaml
# A consumer's pod needs the label millrace/client: 'true'.
apiVersion: apps/v1
kind: Deployment
metadata: { name: millrace-broker }
spec:
  # It needs no volume, since it holds nothing that cannot be made again. There must never be two.
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app: millrace-broker }
  template:
    metadata:
      labels: { app: millrace-broker }
    spec:
      automountServiceAccountToken: false
      containers:
        - name: valkey
          image: valkey/valkey:9
          command: [sh, -c]
          # Through stdin, so that the password is on no command line.
          args:
            - |
              exec valkey-server - <<END
              maxmemory 1gb
              maxmemory-policy noeviction
              save ""
              user default off
              user millrace on >$PASSWORD ~millrace:* +@all -@dangerous +info
              END
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: { name: millrace-broker, key: password }
          ports: [{ containerPort: 6379 }]
          readinessProbe:
            tcpSocket: { port: 6379 }
          resources:
            requests: { cpu: '1', memory: 1536Mi }
            limits: { memory: 1536Mi }
          securityContext: { runAsNonRoot: true, runAsUser: 999, allowPrivilegeEscalation: false }
---
apiVersion: v1
kind: Service
metadata: { name: millrace-broker }
spec:
  selector: { app: millrace-broker }
  ports: [{ port: 6379 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: millrace-broker }
spec:
  podSelector:
    matchLabels: { app: millrace-broker }
  ingress:
    - from:
        - podSelector:
            matchLabels: { millrace/client: 'true' }
      ports: [{ port: 6379 }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: millrace-worker }
spec:
  replicas: 10
  selector:
    matchLabels: { app: millrace-worker }
  template:
    metadata:
      labels: { app: millrace-worker, millrace/client: 'true' }
    spec:
      automountServiceAccountToken: false
      # Longer than one split of a write job takes. Streaming splits are handed back at once.
      terminationGracePeriodSeconds: 120
      containers:
        - name: worker
          image: your-worker-image
          args: [--threads, '4']
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: { name: millrace-broker, key: password }
            - name: MILLRACE_REDIS
              value: redis://millrace:$(PASSWORD)@millrace-broker:6379
          resources:
            requests: { cpu: '4', memory: 2Gi }
            limits: { memory: 2Gi }
          securityContext: { runAsNonRoot: true, runAsUser: 1000, allowPrivilegeEscalation: false }
