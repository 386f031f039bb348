# What the pods of workers and compactors have in common. Kustomize merges it into both.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      serviceAccountName: icebridge
      automountServiceAccountToken: false
      # Otherwise each Service adds variables that look like settings.
      enableServiceLinks: false
      # 5 seconds to leave the Services, up to 25 to drain, and a margin.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: icebridge
          image: icebridge
          args: [start, --config, /etc/icebridge/settings/worker.properties]
          env:
            - name: ICEBRIDGE_METADATA_URL
              valueFrom: { secretKeyRef: { name: icebridge-logins, key: metadata-url } }
            - name: ICEBRIDGE_REST_AUTH_ADMIN_TOKENS
              valueFrom: { secretKeyRef: { name: icebridge-logins, key: admin-tokens } }
            - name: ICEBRIDGE_REST_AUTH_READONLY_TOKENS
              valueFrom:
                { secretKeyRef: { name: icebridge-logins, key: readonly-tokens, optional: true } }
            # Strimzi writes this Secret for the KafkaUser.
            - name: ICEBRIDGE_SASL_JAAS_CONFIG
              valueFrom: { secretKeyRef: { name: icebridge, key: sasl.jaas.config } }
          envFrom:
            - secretRef: { name: icebridge-aws, optional: true }
          ports:
            - { name: https, containerPort: 8183 }
          # /health stays 200 while PostgreSQL or S3 is down, since classic topics still flow.
          startupProbe:
            httpGet: { path: /health, port: https, scheme: HTTPS }
            periodSeconds: 2
            failureThreshold: 90
          readinessProbe:
            httpGet: { path: /health, port: https, scheme: HTTPS }
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /health, port: https, scheme: HTTPS }
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop: { exec: { command: [sleep, "5"] } }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: settings, mountPath: /etc/icebridge/settings, readOnly: true }
            - { name: tls, mountPath: /etc/icebridge/tls, readOnly: true }
            - { name: kafka-ca, mountPath: /etc/icebridge/kafka-ca, readOnly: true }
            - { name: tmp, mountPath: /tmp }
            - { name: sql-scratch, mountPath: /var/lib/icebridge }
      volumes:
        - { name: settings, configMap: { name: icebridge } }
        - { name: tls, secret: { secretName: icebridge-tls, defaultMode: 288 } } # 0440
        - { name: kafka-ca, secret: { secretName: my-cluster-cluster-ca-cert } }
        - { name: tmp, emptyDir: {} }
        - { name: sql-scratch, emptyDir: {} }
