# One image for every role. Build it from the repository's root.
FROM python:3.12-slim

COPY . /tmp/source
RUN pip install --no-cache-dir "/tmp/source[s3]" \
    && rm -r /tmp/source \
    && useradd --create-home --uid 1000 partwise \
    && install -d -o partwise /data

USER partwise
WORKDIR /data
# The embedding model is downloaded once, into the volume.
ENV HF_HOME=/data/huggingface PYTHONUNBUFFERED=1
EXPOSE 8000
ENTRYPOINT ["partwise"]
CMD ["web", "--host", "0.0.0.0"]
