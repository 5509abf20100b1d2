# From the repository's root: docker build -f docker/Dockerfile -t linetrail .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY engine engine
COPY proto proto
COPY server server
COPY clients clients
COPY training training
RUN python -m venv /opt/linetrail && /opt/linetrail/bin/pip install --quiet '.[postgresql]'

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home linetrail
COPY --from=build /opt/linetrail /opt/linetrail
USER 10001
# Mount a volume here to keep a store such as --store history.db, and any fetched recognisers.
WORKDIR /home/linetrail
# These addresses are not loopback, so the server starts only with LINETRAIL_TOKEN or its like.
ENV PATH=/opt/linetrail/bin:$PATH \
    LINETRAIL_LISTEN=0.0.0.0:50051 \
    LINETRAIL_HTTP=0.0.0.0:8051
EXPOSE 50051 8051
# The check goes straight to loopback, whatever http_proxy says.
HEALTHCHECK --interval=10s --start-period=30s \
    CMD python -c "import sys, urllib.request as r; r.build_opener(r.ProxyHandler({})).open(sys.argv[1], timeout=5)" "http://127.0.0.1:${LINETRAIL_HTTP##*:}/readyz"
ENTRYPOINT ["linetrail"]
CMD ["serve"]
