# Any image with apt and glibc whose packages meet the requirements in docs/running.md.
ARG BASE_IMAGE=docker.io/library/debian:bookworm-slim
FROM ${BASE_IMAGE}

# System libraries that a project links against, such as "libpq-dev". Runtimes and databases are downloaded later.
ARG EXTRA_PACKAGES=""
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        bubblewrap ca-certificates git openssh-client openssl python3-venv shfmt tini tzdata ${EXTRA_PACKAGES} \
    && rm -rf /var/lib/apt/lists/*

# The dependencies come before the source, so that an upgrade seldom downloads them again. "dev" adds the test tools.
ARG LOCK=run
ARG PIP_NO_CACHE_DIR=1
WORKDIR /opt/nightwarden
COPY requirements/${LOCK}.txt lock.txt
# Some packages ship files that are not meant to compile.
RUN python3 -m venv .venv \
    && .venv/bin/pip install -q --no-deps --no-compile -r lock.txt \
    && { .venv/bin/python -m compileall -qq -j 0 .venv/lib || true; }

# Optional parts of Nightwarden, such as "codex,temporal".
ARG EXTRAS=""
COPY . .
# The chmod undoes a strict umask on the machine that holds the clone.
RUN chmod -R a+rX -- * \
    && .venv/bin/pip install -q --no-build-isolation -c requirements/dev.txt -e ".${EXTRAS:+[${EXTRAS}]}" \
    && .venv/bin/python -m compileall -qq bot supervisor guards \
    && ln -s /opt/nightwarden/.venv/bin/nightwarden /usr/local/bin/

# The owner of the mounted repositories: git refuses anyone else's, and landed files must stay theirs.
ARG OWNER_UID=1000
ARG OWNER_GID=1000
# An empty folder at the path of the owner's home, so that ~ means the same inside and outside.
ARG OWNER_HOME=/home/nightwarden
RUN { test "${OWNER_UID}" -ne 0 || { echo "OWNER_UID must not be 0: the image does not run as root" >&2; exit 1; }; } \
    && groupadd --non-unique --gid "${OWNER_GID}" nightwarden \
    && useradd --non-unique --no-log-init --no-create-home --key UID_MIN=1 \
        --uid "${OWNER_UID}" --gid nightwarden --home-dir "${OWNER_HOME}" nightwarden \
    && install -d -m 700 -o nightwarden -g nightwarden /data "${OWNER_HOME}" "${OWNER_HOME}/.config"

USER nightwarden
ENV HOME=${OWNER_HOME} NIGHTWARDEN_HOME=/data LANG=C.UTF-8 PYTHONUNBUFFERED=1
VOLUME /data
WORKDIR /data

HEALTHCHECK --interval=1m --start-period=2m CMD ["/opt/nightwarden/container/health"]
# tini reaps the processes that a stopped sandbox leaves without a parent.
ENTRYPOINT ["tini", "--", "/opt/nightwarden/container/entry"]
CMD ["run"]
