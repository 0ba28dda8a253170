import { defineConfig } from "cupel";

// Each environment has its own lake (lake/hmle, lake/prod) and its own queue. Secrets are named here and kept in the
// process's environment or in .env; one is read only by a run that uses it.
export default defineConfig({
  defaultEnvironment: "hmle",
  environments: {
    hmle: {
      destinations: {
        fila: {
          sqs: {
            queueUrl: { env: "HMLE_QUEUE_URL" },
            credentials: { accessKeyId: { env: "HMLE_AWS_KEY_ID" }, secretAccessKey: { env: "HMLE_AWS_SECRET" } },
          },
        },
      },
    },
    prod: {
      destinations: {
        fila: {
          sqs: {
            queueUrl: { env: "PROD_QUEUE_URL" },
            credentials: { accessKeyId: { env: "PROD_AWS_KEY_ID" }, secretAccessKey: { env: "PROD_AWS_SECRET" } },
          },
        },
      },
    },
  },
});
