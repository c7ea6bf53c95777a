groups:
  - name: partwise
    rules:
      - alert: PartwiseDown
        expr: up{job="partwise"} == 0
        for: 1m
        annotations:
          summary: The web server or Redis is down.
      - alert: QueueUnserved
        expr: partwise_queue_served == 0
        for: 1m
        annotations:
          summary: No Celery worker takes from {{ $labels.queue }}.
      - alert: SchedulerDown
        expr: partwise_scheduler_running == 0
        for: 1m
        annotations:
          summary: Lost work is not being restarted.
      - alert: StepFailing
        expr: partwise_failing_steps > 0
        for: 1m
        annotations:
          summary: Learning keeps failing in {{ $labels.name }}.
