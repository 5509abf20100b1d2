// Prints the tracks of a video, using nothing of linetrail but its .proto.
//   npm ci && node track.js VIDEO [HOST:PORT] [--read]
const fs = require("node:fs");
const path = require("node:path");
const { pipeline } = require("node:stream/promises");
const { parseArgs } = require("node:util");
const grpc = require("@grpc/grpc-js");
const protoLoader = require("@grpc/proto-loader");

const { values, positionals } = parseArgs({
  options: { read: { type: "boolean" } },
  allowPositionals: true,
});
const [video, address = "127.0.0.1:50051"] = positionals;
const proto = path.join(__dirname, "../../proto/linetrail_api/v1/text_tracking.proto");
const definition = protoLoader.loadSync(proto, { longs: Number, enums: String, defaults: true });
const { TextTrackingService } = grpc.loadPackageDefinition(definition).linetrail_api.v1;

async function* requests() {
  yield { config: { options: { read: values.read }, eventTypes: ["EVENT_TYPE_TRACK"] } };
  let byteCount = 0;
  for await (const chunk of fs.createReadStream(video)) {
    byteCount += chunk.length;
    yield { chunk };
  }
  yield { end: { byteCount } };
}

function fail(error) {
  console.error(error.message);
  process.exit(1);
}

const metadata = new grpc.Metadata();
if (process.env.LINETRAIL_TOKEN) {
  metadata.set("authorization", `Bearer ${process.env.LINETRAIL_TOKEN}`);
}
const call = new TextTrackingService(address, grpc.credentials.createInsecure()).track(metadata);

// Results are read while the video is still being sent.
call.on("data", ({ event }) => {
  if (event?.track) {
    const { trackId, start, end, text } = event.track;
    const words = text ? ` ${JSON.stringify(text)}` : "";
    console.log(`track ${trackId}: ${start.toFixed(2)} s to ${end.toFixed(2)} s${words}`);
  } else if (event?.summary) {
    console.log(`${event.summary.frames} frames, complete: ${event.summary.complete}`);
  }
});
call.on("error", fail);
pipeline(requests, call).catch(fail);
