# The workers' own principal. Clients keep theirs, which pass through the gateway.
# These rights mirror and migrate. docs/security.md has those for finalize, transactions and SQL.
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata:
  name: icebridge
  labels:
    strimzi.io/cluster: my-cluster
spec:
  authentication:
    type: scram-sha-512
  authorization:
    type: simple
    acls:
      - resource: { type: topic, name: "*", patternType: literal }
        operations: [Describe, DescribeConfigs]
      # Narrow this one to the topics that you mirror or migrate.
      - resource: { type: topic, name: "*", patternType: literal }
        operations: [Read, Write, AlterConfigs]
