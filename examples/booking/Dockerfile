# From the repository's root: docker build -f examples/booking/Dockerfile .
FROM rust:1.95-trixie AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked -p booking

FROM debian:trixie-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates tzdata && rm -rf /var/lib/apt/lists/*
COPY --from=build /src/target/release/booking /usr/local/bin/
USER nobody
EXPOSE 8080
ENTRYPOINT ["booking"]
CMD ["serve", "--http", "0.0.0.0:8080", "--log-format", "json"]
