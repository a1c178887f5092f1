# This image has not been built or tried by the project.
#
#   docker build -t hicarn-jax .
#   docker build -t hicarn-jax --build-arg EXTRAS=[train] --build-arg JAX=jax[cuda13] .
#   docker run --rm -u "$(id -u)" -v "$PWD:/data" hicarn-jax hicarn enhance in.mcool out.mcool
FROM python:3.12-slim
ARG EXTRAS=""
ARG JAX=jax

# LightGBM needs OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

COPY LICENSE README.md pyproject.toml setup.cfg /src/
COPY hicarn_jax /src/hicarn_jax
COPY predtad /src/predtad
RUN pip install --no-cache-dir "/src${EXTRAS}" "${JAX}"

ENV HOME=/tmp
WORKDIR /data
CMD ["hicarn", "--help"]
