# UNTRIED: this has never been run. docs/deploy.md says how to start it.
name: earnest

services:
  earnest:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment:
      EARNEST_PUBLIC_URL: https://${EARNEST_HOST:?the name of the server, such as lab.example.org}
      EARNEST_METRICS_TOKEN:
      PROLIFIC_API_TOKEN:
    volumes:
      - data:/var/lib/earnest
      - ${EARNEST_STUDIES:?the folder that holds your study folders}:/srv/earnest:ro

  caddy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443", "443:443/udp"]
    environment:
      EARNEST_HOST:
      EARNEST_UPSTREAM: earnest:8000
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

volumes:
  data:
  certificates:
