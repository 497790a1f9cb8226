FROM python:3.11-slim-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends build-essential nodejs npm
WORKDIR /source
COPY . .
RUN python -m venv /opt/weft && /opt/weft/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim-bookworm
# PostgreSQL is for a hub without WEFT_DATABASE_URL, and Java for agents. Debian's own cluster and its
# sample key have no place in an image.
RUN mkdir -p /etc/postgresql-common/createcluster.d \
    && echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.d/none.conf \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        curl git libmariadb-java libpostgresql-jdbc-java openjdk-17-jre-headless postgresql procps tini \
    && rm -rf /var/lib/apt/lists/* /etc/ssl/private/ssl-cert-snakeoil.key \
    && useradd --uid 10001 --create-home weft \
    && install -d -o weft -g weft -m 0700 /var/lib/weft
COPY --from=build /opt/weft /opt/weft
ENV PATH=/opt/weft/bin:$PATH WEFT_HOME=/var/lib/weft
USER 10001
WORKDIR /home/weft
VOLUME /var/lib/weft
EXPOSE 8420
# It sends nothing and asks only its own container, whose name a certificate need not have.
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
    CMD curl --fail --silent --insecure --noproxy '*' "http${WEFT_TLS_CERTIFICATE:+s}://127.0.0.1:8420/healthz" || exit 1
# tini reaps the processes that tasks leave behind.
ENTRYPOINT ["tini", "--", "weft"]
CMD ["serve", "--host", "0.0.0.0"]
