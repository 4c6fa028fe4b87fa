#include "timeline/trace_file.hpp"
#include "timeline/trace_builder.hpp"

#include <gmock/gmock.h>
#include <sqlite3.h>
#include <zlib.h>
#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "samples.hpp"
#include "support/message.hpp"
#include "support/mutate.hpp"
#include "timeline/event_splitter.hpp"
#include "timeline/figure/sheet.hpp"

namespace warpscope::timeline {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;
using testing::refuses_with;

class TraceFile : public ::testing::Test {
 protected:
  Trace read(std::string_view bytes) const { return read_trace(folder.write("trace", bytes)); }
  auto reading(std::string bytes) const {
    return [this, text = std::move(bytes)] { read(text); };
  }
  std::string written(const Trace& trace, const char* name = "ours.json") const {
    write_trace(trace, folder.path() / name);
    return read_file(folder.path() / name, 1 << 28);
  }
  std::string database(const std::string& sql) const {
    const TemporaryFolder own;
    sqlite3* handle = nullptr;
    sqlite3_open((own.path() / "db").c_str(), &handle);
    EXPECT_EQ(sqlite3_exec(handle, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK) << sqlite3_errmsg(handle);
    sqlite3_close(handle);
    return read_file(own.path() / "db", 1 << 20);
  }

  TemporaryFolder folder;
  const std::string torch = read_file(sample_trace("torch_pageable.json"), 1 << 20);
  const std::string nsight = read_file(data_dir() / "tests/data/nsight_export.sql", 1 << 20);
};

TEST_F(TraceFile, OursComeBackUnchanged) {
  std::mt19937 random(3);
  for (int round = 0; round < 40; ++round) {
    const Trace trace = predict(make_plan(random_experiment(random)), h100());
    const Trace again = read(written(trace, round % 2 == 0 ? "ours.json" : "ours.json.gz"));
    ASSERT_TRUE(written(again) == written(trace)) << trace.parameters;
    ASSERT_EQ(again.source, Source::predicted);
    ASSERT_EQ(explain(again).summary, explain(trace).summary) << trace.parameters;
  }
}

/// Perfetto's importer sorts events by time, longer slices first. A slice must then nest in what is open on its track,
/// and each end of an arrow binds to the innermost slice there. Returns the number of arrows.
int expect_perfetto_to_take(const std::string& text) {
  EXPECT_TRUE(text.starts_with("{\""));  // How it tells the format.
  const json file = json::parse(text);
  const auto ns = [](const json& event, const char* key) { return std::llround(event.value(key, 0.0) * 1000); };
  std::multimap<std::pair<std::int64_t, std::int64_t>, const json*> sorted;
  for (const json& event : file["traceEvents"])
    if (event["ph"] != "M") sorted.emplace(std::pair(ns(event, "ts"), -ns(event, "dur")), &event);

  std::map<std::pair<int, int>, std::vector<const json*>> tracks;
  std::map<int, int> correlation_of_arrow;
  int arrows = 0;
  for (const auto& [key, event] : sorted) {
    std::vector<const json*>& open = tracks[{(*event)["pid"], (*event)["tid"]}];
    const auto end = [&](const json* slice) { return ns(*slice, "ts") + ns(*slice, "dur"); };
    if ((*event)["ph"] == "X") {
      while (!open.empty() && end(open.back()) <= key.first) open.pop_back();
      EXPECT_TRUE(open.empty() || end(event) <= end(open.back())) << *event;
      open.push_back(event);
    } else if (const int correlation = open.at(open.size() - 1)->at("args").at("correlation"); (*event)["ph"] == "s") {
      EXPECT_TRUE(correlation_of_arrow.emplace((*event)["id"], correlation).second) << *event;
    } else {
      EXPECT_EQ(correlation_of_arrow.at((*event)["id"]), correlation) << *event;
      ++arrows;
    }
  }
  return arrows;
}

TEST_F(TraceFile, OursHaveWhatPerfettoNeeds) {
  for (const auto& entry : std::filesystem::directory_iterator(sample_trace("causes"))) {
    const Trace trace = read_trace(entry.path());
    EXPECT_EQ(expect_perfetto_to_take(written(trace)), trace.operations.size()) << entry;
  }
  EXPECT_EQ(expect_perfetto_to_take(written(read(torch))), 12);

  // Chunks that overlap within one stream.
  const Trace serial = predict(make_plan({.streams = 1, .chunks = 4}), h100());
  const Explanation explanation = explain(serial);
  EXPECT_EQ(expect_perfetto_to_take(written(what_if(serial, explanation, explanation.causes.at(0)))), 12);
  EXPECT_THAT(written(on_ideal_device({.streams = 1, .mib = 0, .kernel_ms = 1})), HasSubstr(R"("dur":1000.000)"));
}

TEST_F(TraceFile, RangesThatCrossStillNestAndKeepTheirThread) {
  std::mt19937 random(5);
  Trace trace = predict(make_plan({.host_threads = 2}), h100());
  for (int count = 0; count < 60; ++count) {
    const auto start_ns = static_cast<std::int64_t>(random() % 40'000);
    trace.ranges.push_back({{start_ns, start_ns + static_cast<std::int64_t>(random() % 40'000)},
                            0,
                            static_cast<std::uint16_t>(count % 2)});
  }
  const std::string text = written(in_time_order(trace));
  EXPECT_EQ(expect_perfetto_to_take(text), 12);
  EXPECT_EQ(read(text).threads, trace.threads);
  EXPECT_EQ(written(read(text)), text);
}

TEST_F(TraceFile, NamesStayText) {
  Trace trace = on_ideal_device({.streams = 1, .mib = 0});
  const std::string name = "=k<\"]}\\\n, 核>";
  trace.names[trace.work_of(0).name] = name;
  EXPECT_EQ(read(written(trace)).name_of(0), name);
  EXPECT_THAT(written(trace, "ours.csv"),
              HasSubstr("predicted,kernel,\"'=k<\"\"]}\\\n, 核>\",0,\"Stream 1\",0,2000000,0"));
}

TEST_F(TraceFile, LayoutDoesNotMatter) {
  const json parsed = json::parse(torch);
  json reversed = parsed;
  std::ranges::reverse(reversed["traceEvents"]);
  std::string windows_lines = "\xEF\xBB\xBF";
  for (const char letter : torch) windows_lines += letter == '\n' ? "\r\n" : std::string(1, letter);
  // Wide indents spread the events over many of the reader's blocks.
  for (const std::string& text :
       {parsed.dump(), parsed.dump(700), reversed.dump(), windows_lines, parsed["traceEvents"].dump()}) {
    const Explanation explanation = explain(read(text));
    EXPECT_EQ(explanation.operations, 12);
    EXPECT_NEAR(ms(explanation.total_ns()), 39.090, 0.0005);
    EXPECT_EQ(explanation.causes.at(0).kind, Reason::pageable_memory);
  }
}

TEST_F(TraceFile, EscapesMayStraddleBlocks) {
  for (std::size_t padding = 0; padding < 4; ++padding) {
    const std::string name = std::string(padding, 'a') + std::string(600'000, '"') + "]\\";
    const json event{{"ph", "X"}, {"cat", "kernel"}, {"name", name}, {"ts", 1}, {"dur", 2}};
    EXPECT_TRUE(read(json::array({event, event}).dump()).name_of(1) == name);
  }
}

TEST_F(TraceFile, ReadsPyTorchsEventWaits) {
  const Trace trace = read(R"json([
    {"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":9,"tid":9,"ts":0,"dur":1,"args":{"correlation":1}},
    {"ph":"X","cat":"cuda_runtime","name":"cudaEventRecord","pid":9,"tid":9,"ts":1,"dur":1,"args":{"correlation":2}},
    {"ph":"X","cat":"cuda_runtime","name":"cudaStreamWaitEvent","pid":9,"tid":9,"ts":2,"dur":1,"args":{"correlation":3}},
    {"ph":"X","cat":"cuda_runtime","name":"cudaMemsetAsync","pid":9,"tid":9,"ts":3,"dur":1,"args":{"correlation":4}},
    {"ph":"X","cat":"cuda_sync","name":"Stream Wait Event","pid":0,"tid":8,"ts":2,"dur":1,"args":{"device":0,"stream":8,
     "correlation":3,"wait_on_stream":7,"wait_on_cuda_event_record_corr_id":2}},
    {"ph":"X","cat":"kernel","name":"k","ts":5,"dur":1000,"args":{"device":0,"stream":7,"correlation":1}},
    {"ph":"X","cat":"gpu_memset","name":"Memset (Device)","ts":1005,"dur":1000,"args":{"device":0,"stream":8,"correlation":4}}])json");
  const Cause cause = explain(trace).causes.at(0);
  EXPECT_EQ(cause.kind, Reason::event_wait);
  EXPECT_NEAR(ms(cause.cost_ns), 1, 0.01);
}

TEST_F(TraceFile, ReadsAnNsightSystemsExport) {
  const Trace trace = read(database(nsight));
  EXPECT_EQ(provenance(trace), "Measured on Example GPU (Nsight Systems)");
  EXPECT_EQ(trace.name_of(0), "Memcpy HtoD (Pageable -> Device)");
  EXPECT_EQ(trace.name_of(1), "scale(float*)");
  EXPECT_EQ(trace.names[trace.calls[0].name], "cudaMemcpyAsync");
  EXPECT_EQ(trace.names[trace.ranges.at(0).name], "step");
  const Explanation explanation = explain(trace);
  EXPECT_EQ(explanation.operations, 5);
  EXPECT_NEAR(ms(explanation.total_ns()), 3.035, 1e-6);
  EXPECT_EQ(explanation.wait_of(2).reason, Reason::default_stream);
  EXPECT_EQ(explanation.wait_of(4).reason, Reason::event_wait);
}

TEST_F(TraceFile, CountsAGraphThatNsightSystemsTracedAsAWhole) {
  const Trace trace = read(
      database("CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE(start, end, deviceId, streamId, correlationId, globalPid);"
               "INSERT INTO CUPTI_ACTIVITY_KIND_GRAPH_TRACE VALUES (1000, 2001000, 0, 7, 1, 0);"));
  EXPECT_EQ(total_ms(trace), 2);
  EXPECT_THAT(trace.notes.at(0), HasSubstr("--cuda-graph-trace=node"));
}

TEST_F(TraceFile, AnEventThatNeverEndedIsCountedAndLeftOut) {
  json unfinished = json::parse(torch);
  for (const char* category : {"cpu_op", "cuda_runtime", "kernel"})
    unfinished["traceEvents"].push_back({{"ph", "X"}, {"cat", category}, {"name", "open"}, {"ts", 5}, {"dur", -1}});
  unfinished["traceEvents"].push_back(json::object());
  const Trace trace = read(unfinished.dump());
  EXPECT_EQ(trace.dropped_records, 3);
  EXPECT_EQ(explain(trace).summary, explain(read(torch)).summary);
}

TEST_F(TraceFile, MergedProcessesDoNotGetEachOthersCalls) {
  const Trace trace = read(R"json([
    {"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":8,"tid":8,"ts":0,"dur":1,"args":{"correlation":1}},
    {"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":9,"tid":9,"ts":900,"dur":1,"args":{"correlation":1}},
    {"ph":"X","cat":"kernel","name":"k","ts":5,"dur":10,"args":{"device":0,"stream":7,"correlation":1}},
    {"ph":"X","cat":"kernel","name":"k","ts":905,"dur":10,"args":{"device":1,"stream":7,"correlation":1}}])json");
  EXPECT_THAT(explain(trace).notes, ::testing::Contains(HasSubstr("lacks the host call of 2 operations")));
}

TEST_F(TraceFile, StopsReadingAtALimit) {
  // Each ends in damage, which a reader that went on would name instead.
  const auto repeated = [](std::string_view event, std::size_t bytes) {
    std::string text;
    while (text.size() < bytes) text += event;
    return text;
  };
  EXPECT_THAT(reading("[" + repeated("{},", 4 << 20) + "oops"), refuses_with("other than trace events"));

  const std::filesystem::path packed = folder.path() / "packed.gz";
  gzFile file = gzopen(packed.c_str(), "wb");
  const std::string events = repeated(R"({"ph":"i"},)", 1 << 20);
  gzputs(file, "[");
  for (std::size_t bytes = 0; bytes < max_event_bytes + (4 << 20); bytes += events.size()) gzputs(file, events.c_str());
  gzclose(file);
  EXPECT_THAT([&] { read_trace(packed); }, refuses_with("200 times its size"));

  const std::filesystem::path huge = folder.write("huge.json", "[");
  resize_file(huge, max_trace_bytes + 1);
  EXPECT_THAT([&] { read_trace(huge); }, refuses_with("limit of 32 GiB"));
}

TEST_F(TraceFile, NamesWhatIsWrong) {
  const std::string packed = read_file(sample_trace("torch_training.json.gz"), 1 << 20);
  EXPECT_THAT(reading(""), refuses_with("empty"));
  EXPECT_THAT(reading("\x89PNG"), refuses_with("neither JSON nor SQLite"));
  EXPECT_THAT(reading(R"({"name": "package"})"), refuses_with("no \"traceEvents\""));
  EXPECT_THAT(reading("[1, 2]"), refuses_with("other than trace events"));
  EXPECT_THAT(reading(R"([{"ph":"X","cat":"v8","ts":1,"dur":1}])"), refuses_with("no CUDA activity"));
  EXPECT_THAT(reading(R"([{"ph":"X","cat":"kernel","name":"k"}])"), refuses_with("has no time"));
  EXPECT_THAT(reading(R"([{"ph":"X","cat":"kernel","ts":1e300,"dur":1}])"), refuses_with("out of range"));
  EXPECT_THAT(reading(R"({"warpscope":{"version":2},"traceEvents":[]})"), refuses_with("version 2"));
  EXPECT_THAT(reading(R"([{"ph": X}])"), refuses_with("damaged"));
  EXPECT_THAT(reading(packed.substr(0, packed.size() / 2)), refuses_with("truncated"));
  EXPECT_THAT(reading(database("CREATE TABLE people(name)")), refuses_with("not an Nsight Systems export"));
  EXPECT_THAT(reading(database(nsight).substr(0, 9000)), refuses_with("truncated"));
  EXPECT_THAT(reading("[" + std::string(max_event_bytes + 1, ' ')), refuses_with("limit of 64 MiB"));
  EXPECT_THAT([&] { read_trace(folder.path() / "absent.json"); }, refuses_with("absent.json"));
  EXPECT_THAT([] { read_trace("/dev/null"); }, refuses_with("save it as a file"));
  for (std::size_t length = 1; length + 2 < torch.size(); length += 997)
    EXPECT_THAT(reading(torch.substr(0, length)), refuses_with("truncated")) << length;
}

TEST_F(TraceFile, ADamagedFileIsRefusedOrExplained) {
  std::mt19937 random(4);
  const std::array seeds{written(predict(make_plan({.streams = 2,
                                                    .between_chunks = Experiment::Between::default_stream,
                                                    .events = Experiment::Events::chain,
                                                    .callback_ms = 1}),
                                         h100())),
                         json::parse(torch).dump(), database(nsight)};
  int explained = 0;
  for (long round = 0; round < testing::fuzz_rounds(900); ++round) {
    std::string bytes = seeds.at(round % seeds.size());
    // Most damage is not JSON any more; changed digits get further.
    for (int edits = round % 2 == 0 ? 0 : 60; edits > 0; --edits)
      if (char& byte = bytes[random() % bytes.size()]; byte >= '1' && byte <= '9')
        byte = static_cast<char>('1' + random() % 9);
    try {
      const auto sheet = make_sheet(read(round % 2 == 0 ? testing::mutated(bytes, random) : bytes));
      for (const Cause& cause : sheet->explanation.causes) what_if(sheet->trace, sheet->explanation, cause);
      ++explained;
    } catch (const InputError&) {
      continue;
    }
  }
  EXPECT_GT(explained, 0);
}

}  // namespace
}  // namespace warpscope::timeline
