# The steps are in docs/running.md. In short, with REPOSITORIES, OWNER_UID and OWNER_GID in a .env file beside this one:
#   docker compose run --rm nightwarden login   # sign in to Claude, unless you use an API key
#   docker compose run --rm nightwarden run     # paste the bot token, open the pairing link, then Ctrl-C
#   docker compose up -d
name: nightwarden

services:
  nightwarden:
    build:
      context: .
      args:
        BASE_IMAGE:
        EXTRA_PACKAGES:
        EXTRAS:
        # `id -u` and `id -g` of whoever owns the repositories.
        OWNER_UID:
        OWNER_GID:
        # So that /add takes ~/code/api.
        OWNER_HOME: ${OWNER_HOME:-${HOME:-/home/nightwarden}}
    # As `run`, but a fault that a restart cannot mend leaves the container idle and unhealthy.
    command: [unattended]
    restart: unless-stopped
    stop_grace_period: 1m
    pids_limit: 8192
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges:true
      # Each of Docker's three defaults stops bubblewrap from making its namespaces or mounting /proc.
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
    extra_hosts: ["host.docker.internal:host-gateway"]
    # Any setting can go in .env. Those named below are also taken from the shell.
    env_file:
      - path: .env
        required: false
    environment:
      NIGHTWARDEN_HOME: /data
      # Where a local model's `localhost` leads.
      NIGHTWARDEN_CONTAINER_HOST: ${NIGHTWARDEN_CONTAINER_HOST-host.docker.internal}
      TZ:
      NIGHTWARDEN_TELEGRAM_TOKEN:
      NIGHTWARDEN_TELEGRAM_API_URL:
      NIGHTWARDEN_OWNER_ID:
      NIGHTWARDEN_TIMEZONE:
      NIGHTWARDEN_ANTHROPIC_API_KEY:
      NIGHTWARDEN_ANTHROPIC_BASE_URL:
      NIGHTWARDEN_OPENAI_API_KEY:
      NIGHTWARDEN_OPENAI_BASE_URL:
      NIGHTWARDEN_LOCAL_URLS:
      NIGHTWARDEN_GITHUB_TOKEN:
      NIGHTWARDEN_GITHUB_API_URL:
      NIGHTWARDEN_TEMPORAL_ADDRESS:
    volumes:
      - home:/data
      # At the same path as outside, so that /add takes the paths that you know.
      - type: bind
        source: ${REPOSITORIES:?set it to the absolute path of the folder that holds your repositories}
        target: ${REPOSITORIES}

volumes:
  home:
