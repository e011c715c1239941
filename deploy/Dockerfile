# A worker's image. Build it in your project, whose package.json lists millrace, bullmq and ioredis.
FROM node:22-slim
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --omit=dev
COPY kernels ./kernels
USER node
# No shell and no npx in between, so that SIGTERM reaches the worker.
ENTRYPOINT ["/app/node_modules/.bin/millrace", "worker", "--kernels", "/app/kernels"]
