# The shared set-up. Settings and the two passwords come from a file named .env: see docs/deployment.md.
name: gleanery

x-checks: &checks
  interval: 60s
  timeout: 30s
  start_period: 120s
  start_interval: 5s

x-gleanery: &gleanery
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s  # captures close their files within 12 s
  env_file:
    - path: .env
      required: false
  environment:
    GLEANERY_DATA: /data
    DATABASE_URL: postgres://gleanery:${POSTGRES_PASSWORD:?Put a password of your own in .env}@postgres/gleanery
    REDIS_URL: redis://:${REDIS_PASSWORD:?Put a password of your own in .env}@redis/0
  cap_drop: [ALL]
  security_opt:
    - no-new-privileges:true
    - seccomp=deploy/seccomp.json  # Docker's own profile forbids the namespaces of Chromium's sandbox
  volumes:
    - data:/data
    # In every container, since the workers add to each backup what is closed later.
    - ${BACKUP_FOLDER:-backups}:/backups
    # A folder that GLEANERY_STORE or GLEANERY_REPLICAS names must be mounted too: see docs/storage.md.
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *gleanery
    command: [gleanery, web, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000  # for the HTTPS proxy on this machine
    healthcheck:
      <<: *checks
      test: [CMD, gleanery, health, web, --port, "8000"]

  # Captures sites. For more of them: docker compose up -d --scale worker=3
  worker:
    <<: *gleanery
    command: [gleanery, worker, crawl]
    ulimits:
      nofile: 65536
    healthcheck:
      <<: *checks
      test: [CMD, gleanery, health, crawl]

  # Indexes captures, and does all other background work. It can be scaled too.
  indexer:
    <<: *gleanery
    command: [gleanery, worker, work]
    healthcheck:
      <<: *checks
      test: [CMD, gleanery, health, work]

  beat:
    <<: *gleanery
    command: [gleanery, scheduler]
    healthcheck:
      <<: *checks
      test: [CMD, gleanery, health, scheduler]

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: gleanery
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put a password of your own in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      <<: *checks
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, gleanery]

  # Nothing in Redis needs to last, so it saves nothing.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?Put a password of your own in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?Put a password of your own in .env}
    healthcheck:
      <<: *checks
      test: [CMD, redis-cli, -e, ping]

volumes:
  backups:
  data:
  database:
