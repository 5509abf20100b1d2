// Prints the tracks of a video, using nothing of linetrail but its .proto.
//   npm ci && node track.js VIDEO [HOST:PORT]
const fs = require("node:fs");
const path = require("node:path");
const { pipeline } = require("node:stream/promises");
const grpc = require("@grpc/grpc-js");
const protoLoader = require("@grpc/proto-loader");

const [video, address = "127.0.0.1:50051"] = process.argv.slice(2);
const proto = path.join(__dirname, "../../proto/linetrail_api/v1/text_tracking.proto");
const definition = protoLoader.loadSync(proto, { longs: Number, enums: String, defaults: true });
const { TextTrackingService } = grpc.loadPackageDefinition(definition).linetrail_api.v1;

async function* requests() {
  yield { config: { eventTypes: ["EVENT_TYPE_TRACK"] } };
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
    const { trackId, start, end } = event.track;
    console.log(`track ${trackId}: ${start.toFixed(2)} s to ${end.toFixed(2)} s`);
  } else if (event?.summary) {
    console.log(`${event.summary.frames} frames, complete: ${event.summary.complete}`);
  }
});
call.on("error", fail);
pipeline(requests, call).catch(fail);
