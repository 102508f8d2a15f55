# EXPORT=/absolute/path/of/an/export docker compose up
services:
  sentiment:
    image: tensorflow/serving:2.20.0
    command:
      - --model_config_file=/config/models.config
      - --enable_batching=true
      - --batching_parameters_file=/config/batching.config
      - --monitoring_config_file=/config/monitoring.config
    ports:
      # TF Serving has no authentication, so only this machine may call it.
      - "127.0.0.1:8500:8500"
      - "127.0.0.1:8501:8501"
    volumes:
      - "${EXPORT:?Set EXPORT to the folder that keras-bam export wrote to}:/models/sentiment:ro"
      - ".:/config:ro"
    restart: unless-stopped
