# A hub and its Postgres. It needs POSTGRES_PASSWORD, in the environment or in .env: see docs/running.md.
name: weft

services:
  hub:
    build: .
    command: [serve, --host, 0.0.0.0, --workers, "2"]
    environment:
      WEFT_DATABASE_URL: postgresql://weft@postgres/weft
      # Apart from the URL, where some characters would need escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
      WEFT_PUBLIC_HOST: ${WEFT_PUBLIC_HOST:-localhost}
      WEFT_PUBLIC_URL: ${WEFT_PUBLIC_URL:-}
      WEFT_METRICS_TOKEN: ${WEFT_METRICS_TOKEN:-}
    ports:
      - "127.0.0.1:8420:8420"
      # For metastores: `weft fabric create NAME --port 19083`, and so on.
      - "127.0.0.1:19083-19092:19083-19092"
    volumes:
      - home:/var/lib/weft
    depends_on:
      postgres:
        condition: service_healthy
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 60s
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: weft
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that sets a new volume up listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, weft]
      interval: 5s
      retries: 20
    shm_size: 256mb
    restart: unless-stopped

volumes:
  home:
  postgres:
