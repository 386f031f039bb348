# From the repository's root: docker build -f docker/Dockerfile -t icebridge .
ARG NODE_IMAGE=node:24-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /opt/icebridge
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY schemas schemas
COPY runtime runtime
COPY plugins plugins
RUN npx tsc \
 && npm run -s build:page \
 && chmod +x dist/runtime/cli/main.js \
 && npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
 && find dist node_modules -type f \( -name '*.map' -o -name '*.d.ts' \) -delete

FROM ${NODE_IMAGE}
COPY LICENSE package.json /opt/icebridge/
COPY --from=build /opt/icebridge/node_modules /opt/icebridge/node_modules
COPY --from=build /opt/icebridge/dist /opt/icebridge/dist
RUN ln -s /opt/icebridge/dist/runtime/cli/main.js /usr/local/bin/icebridge \
 && install -d -o 1000 -g 1000 /var/lib/icebridge

# With these addresses, a worker refuses to start until it has an HTTP login, and either Kafka
# or users of its own.
ENV NODE_ENV=production \
    ICEBRIDGE_GATEWAY_HOST=0.0.0.0 \
    ICEBRIDGE_REST_HOST=0.0.0.0

# A number, since Kubernetes cannot tell that a name is not root.
USER 1000:1000
WORKDIR /var/lib/icebridge
EXPOSE 8183 9192
ENTRYPOINT ["icebridge"]
CMD ["start"]
