# EXPORT=/absolute/path/of/an/export docker compose up
services:
  sentiment:
    image: tensorflow/serving:2.20.0
    # Batching is off. It refuses large requests, and one caller's error would fail other callers.
    command:
      - --model_config_file=/config/models.config
      # The same limit as Client's default timeout. Over gRPC, the caller sets the limit.
      - --rest_api_timeout_in_ms=60000
      - --monitoring_config_file=/config/monitoring.config
    ports:
      # TF Serving has no authentication, so only this machine may call it.
      - "127.0.0.1:8500:8500"
      - "127.0.0.1:8501:8501"
    volumes:
      - "${EXPORT:?Set EXPORT to the folder that keras-bam export wrote to}:/models/sentiment:ro"
      - ".:/config:ro"
    restart: unless-stopped
