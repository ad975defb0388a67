# Fetches /work/sample.csv in four shards. The claim wmrw-work must be ReadWriteMany.
# Set the image and the contact URL. The number of shards stands three times.
apiVersion: batch/v1
kind: Job
metadata:
  name: wmrw-fetch
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 5
  # A shard's lock is free only once its last pod has ended.
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
      # 75 means "run me again": the shard was drained, or an earlier pod still holds its lock.
      # That pod may drain for longer than five retries take, so these are not counted.
      - action: Ignore
        onExitCodes:
          operator: In
          values: [75]
      # 2 is a wrong call or unusable input, which no retry mends.
      - action: FailJob
        onExitCodes:
          operator: In
          values: [2]
  template:
    spec:
      restartPolicy: Never
      # SIGTERM drains the fetcher, 15 minutes before SIGKILL.
      terminationGracePeriodSeconds: 900
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
      containers:
        - name: fetcher
          image: wmrw
          command:
            - fetcher
            - run
            - /work/sample.csv
            - --data-dir=/work/shards/$(JOB_COMPLETION_INDEX)
            - --shard=$(JOB_COMPLETION_INDEX)/4
            - --contact=https://example.org/crawler
            - --fail-if-stopped
          env:
            - name: JOB_COMPLETION_INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            requests:
              cpu: "1"
              memory: 2Gi
          volumeMounts:
            - name: work
              mountPath: /work
      volumes:
        - name: work
          persistentVolumeClaim:
            claimName: wmrw-work
