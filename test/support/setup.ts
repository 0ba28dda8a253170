import fc from "fast-check";

fc.configureGlobal({ seed: Number(process.env.CUPEL_TEST_SEED ?? 20260407) });

// No test may reach a real cloud account or a metadata address, whatever the machine has configured.
Object.assign(process.env, {
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_ENDPOINT_URL: "http://127.0.0.1:9",
  AWS_ACCESS_KEY_ID: "dummy",
  AWS_SECRET_ACCESS_KEY: "dummy",
  AWS_REGION: "us-east-1",
  AZURE_TOKEN_CREDENTIALS: "EnvironmentCredential",
  SNOWFLAKE_DISABLE_PLATFORM_DETECTION: "true",
});
