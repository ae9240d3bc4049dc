# Put a wheel of mcp-codegen for Linux beside this file, and run: docker build -t gitea-mcp .
FROM python:3.13-slim
COPY mcp_codegen-*.whl /tmp/
RUN pip install --no-cache-dir --no-index /tmp/mcp_codegen-*.whl
WORKDIR /app
COPY specs specs
USER nobody
EXPOSE 8080
ENTRYPOINT ["mcp-codegen", "serve"]
CMD ["--http", "0.0.0.0:8080", "--log-format", "json"]
