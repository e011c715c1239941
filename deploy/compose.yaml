# A broker and four workers on one machine. Not run: see docs/deployment.md for what was checked.
# Copy it into your project with the Dockerfile, set BROKER_PASSWORD to letters and digits, and run:
#   docker compose up --build
name: millrace

services:
  broker:
    image: valkey/valkey:9
    command: [valkey-server, /etc/valkey.conf]
    configs:
      - { source: broker, target: /etc/valkey.conf }
    ports: ['127.0.0.1:6379:6379']
    restart: unless-stopped

  worker:
    build: .
    command: [--threads, '2']
    environment:
      MILLRACE_REDIS: redis://millrace:${BROKER_PASSWORD:?}@broker:6379
    # Consumers and workers must see files under the same absolute paths.
    volumes: ['/data:/data']
    depends_on: [broker]
    deploy: { replicas: 4 }
    restart: unless-stopped
    stop_grace_period: 2m

configs:
  broker:
    content: |
      maxmemory 512mb
      maxmemory-policy noeviction
      save ""
      user default off
      user millrace on >${BROKER_PASSWORD:?} ~millrace:* +@all -@dangerous +info
