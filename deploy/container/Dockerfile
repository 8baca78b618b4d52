# From the top of the repository: docker build --file deploy/container/Dockerfile --tag mcpgate .
FROM debian:12-slim AS build
WORKDIR /source
COPY deploy/install-dependencies deploy/
RUN deploy/install-dependencies debhelper
COPY . .
RUN deploy/build-deb /package

FROM debian:12-slim
# Further Debian packages for stdio servers, such as "nodejs npm".
ARG PACKAGES=""
# The id is fixed so that volumes and Kubernetes can name it. The standalone sysusers keeps systemd out.
RUN --mount=from=build,source=/package,target=/package \
    groupadd --gid 10001 mcpgate \
 && useradd --uid 10001 --gid 10001 --home-dir /var/cache/mcpgate --shell /usr/sbin/nologin mcpgate \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      systemd-standalone-sysusers /package/*.deb curl tini $PACKAGES \
 && rm -rf /var/lib/apt/lists/* \
 && chmod 755 /etc/mcpgate \
 && install --directory --owner mcpgate --group mcpgate --mode 700 /var/lib/mcpgate /var/cache/mcpgate

USER 10001:10001
# No folder above this one is writable, so Landlock can close it to stdio servers and take nothing else from them.
ENV MCPGATE_DATA=/var/lib/mcpgate
VOLUME /var/lib/mcpgate
EXPOSE 8787
# tini reaps what the processes of stdio servers leave behind.
ENTRYPOINT ["tini", "--", "mcpgate"]
CMD ["serve", "--config", "/etc/mcpgate/gateway.json"]
