// LoreDB over gRPC, from the .proto files alone. In this folder: npm install && node memory.js
import { on } from "node:events";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const { LOREDB_GRPC_PORT = "9471", LOREDB_TOKEN } = process.env;
const namespace = "examples";

const definition = protoLoader.loadSync("loredb/v1/memory.proto", {
  includeDirs: [fileURLToPath(new URL("../../proto", import.meta.url))],
  longs: String,
  enums: String,
  defaults: true,
});
const { MemoryService } = grpc.loadPackageDefinition(definition).loredb.v1;
const client = new MemoryService(`127.0.0.1:${LOREDB_GRPC_PORT}`, grpc.credentials.createInsecure());

const metadata = new grpc.Metadata();
if (LOREDB_TOKEN) metadata.set("authorization", `Bearer ${LOREDB_TOKEN}`);
const call = (method, request) => promisify(client[method]).call(client, request, metadata);

// A watch's first response comes at once. Whatever is written after that will be seen.
const watch = client.watch({ namespace, tags: ["release"] }, metadata);
const responses = on(watch, "data");
await responses.next();

const data = "Releases go out on Tuesdays";
await call("insert", {
  records: [{ namespace, type: "MEMORY_TYPE_SEMANTIC", data, tags: ["release"] }],
});
const [{ changes }] = (await responses.next()).value;
console.log("watched:", changes[0].kind, changes[0].record.data);
watch.cancel();

const { records } = await call("recall", { namespace, query: "when do releases go out?" });
console.log("recalled:", records[0].data);

try {
  await call("insert", { records: [{ namespace, type: "MEMORY_TYPE_SEMANTIC", data: "" }] });
} catch (error) {
  console.log("refused:", grpc.status[error.code], error.details);
}
client.close();
