FROM python:3.13-slim-trixie AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/gleanery \
    && /opt/gleanery/bin/pip install --no-cache-dir --constraint constraints.txt '.[films,s3]'

FROM python:3.13-slim-trixie
# The fonts keep screenshots legible in any script. tini clears away what is left of a browser that was ended.
# Backups need a pg_dump that is no older than the server in docker-compose.yml.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        chromium-headless-shell fonts-liberation fonts-noto-cjk fonts-noto-color-emoji fonts-noto-core \
        postgresql-client-17 tini \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/gleanery /opt/gleanery
RUN useradd --uid 1000 --create-home gleanery && install --directory --owner gleanery --mode 700 /data /backups
ENV PATH=/opt/gleanery/bin:$PATH GLEANERY_DATA=/data PYTHONUNBUFFERED=1
USER gleanery
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["tini", "-s", "--"]
# Alone, the image is the embedded set-up. docker-compose.yml gives each process a container.
CMD ["gleanery", "serve", "--host", "0.0.0.0"]
