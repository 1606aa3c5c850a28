#include <sys/resource.h>

#include <csignal>
#include <cstring>
#include <nlohmann/json.hpp>

#include "engine/io/npy.h"
#include "engine/report/run_files.h"
#include "engine/report/summary.h"
#include "tests/engine/scratch.h"

namespace metafuse {
namespace {

using Entries = std::set<std::string>;

void stage_run(RunFolder& folder, const std::string& type) {
  write_metrics(folder, {{"type", type}}, std::vector<Scores>{{{"nmi", 0.25}}, {{"nmi", 0.75}, {"ari", 1}}});
  write_embeddings(folder, {.name = type, .count = 2, .ids = {"7", "90"}}, {2, 2, {1, 2, 3, 4}});
}

void finish_run(const std::string& path, bool force, const std::string& type) {
  RunFolder folder(path, force);
  stage_run(folder, type);
  folder.finish();
}

TEST(RunFolder, MetricsAndEmbeddings) {
  const Scratch scratch;
  finish_run(scratch.path("a/b/"), false, "movie");
  auto metrics = nlohmann::ordered_json::parse(scratch.read("a/b/metrics.json"));
  EXPECT_EQ(metrics.erase("directory"), 1U);
  EXPECT_EQ(metrics.dump(), R"({"config":{"type":"movie"},"runs":[{"nmi":0.25},{"nmi":0.75,"ari":1.0}],)"
                            R"("mean":{"nmi":0.5,"ari":1.0},"std":{"nmi":0.25,"ari":0.0}})");
  const NpyArray array = read_npy(scratch.path("a/b/embeddings/movie.npy"));
  EXPECT_EQ(array.shape_text(), "(2, 2)");
  EXPECT_EQ(array.number(2), 3);
  EXPECT_EQ(scratch.read("a/b/embeddings/movie.ids.txt"), "7\n90\n");
}

TEST(RunFolder, TypeNamesStayInside) {
  const Scratch scratch;
  finish_run(scratch.root(), false, "../x");
  EXPECT_EQ(scratch.entries(), (Entries{"metrics.json", "embeddings", "embeddings/%2E.%2Fx.npy",
                                        "embeddings/%2E.%2Fx.ids.txt"}));
}

TEST(RunFolder, UnusableFoldersAreFoundAtOnce) {
  Scratch scratch;
  finish_run(scratch.path("done"), false, "movie");
  scratch.write("mine/history.csv", "not a run's");
  scratch.write("odd/metrics.json/x", "");
  const std::string file = scratch.write("file", "");
  EXPECT_TRUE(
      refuses([&] { const RunFolder folder(scratch.path("done"), false); }, {"finished run", "--force"}));
  EXPECT_TRUE(
      refuses([&] { const RunFolder folder(scratch.path("mine"), false); }, {"history.csv", "--force"}));
  EXPECT_TRUE(refuses([&] { const RunFolder folder(scratch.path("odd"), true); }, {"is a folder"}));
  EXPECT_TRUE(refuses([&] { const RunFolder folder(file, true); }, {file, "--out"}));
  EXPECT_TRUE(refuses([&] { const RunFolder folder(file + "/below", true); }, {file, "--out"}));
  EXPECT_TRUE(std::filesystem::exists(file));
}

TEST(RunFolder, ForceReplacesTheOldRunAndNothingElse) {
  Scratch scratch;
  finish_run(scratch.root(), false, "old");
  scratch.write("predictions.csv", "stale");
  scratch.write("notes.txt", "");
  scratch.write("embeddings/mine.npy", "");
  finish_run(scratch.root(), true, "new");
  EXPECT_EQ(scratch.entries(), (Entries{"metrics.json", "notes.txt", "embeddings", "embeddings/mine.npy",
                                        "embeddings/new.npy", "embeddings/new.ids.txt"}));
}

TEST(RunFolder, AnUnfinishedRunChangesNothing) {
  const Scratch scratch;
  finish_run(scratch.root(), false, "old");
  const Entries before = scratch.entries();
  for (const std::string& path : {scratch.root(), scratch.path("a/b")}) {
    RunFolder folder(path, true);
    stage_run(folder, "new");
  }
  EXPECT_EQ(scratch.entries(), before);
  EXPECT_TRUE(mentions(scratch.read("metrics.json"), {"old"}));
}

TEST(RunFolder, ARunThatFinishedMeanwhileIsKept) {
  const Scratch scratch;
  RunFolder slow(scratch.root(), false);
  finish_run(scratch.root(), false, "fast");
  stage_run(slow, "slow");
  EXPECT_TRUE(refuses([&] { slow.finish(); }, {"in the way", ".unfinished-"}));
  EXPECT_TRUE(mentions(scratch.read("metrics.json"), {"fast"}));
}

TEST(RunFolder, AFailedWriteIsReported) {
  const Scratch scratch;
  RunFolder folder(scratch.root(), false);
  // A limit on the size of files fails a write just as a full disk does.
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{16, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  std::string message;
  try {
    stage_run(folder, "movie");
  } catch (const std::runtime_error& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_TRUE(mentions(message, {"metrics.json", "File too large"}));
}

TEST(RunFolder, TablesKeepUsersTextAsText) {
  const Scratch scratch;
  RunFolder folder(scratch.root(), false);
  write_history(folder, std::vector<RunHistory>{{5, {1.5, 1}, {2, 0.25}}, {6, {3}, {}}});
  write_predictions(folder, {.count = 3, .labels = Labels{{"=1+1", "a,\"b\"", "-2"}, {0, 2, kNoLabel}}},
                    {.train = {0}, .test = {1}}, {3, 3, {0.25F, 0.5F, 0.25F, 0, 0, 1, 0.75F, 0.25F, 0}});
  folder.finish();
  EXPECT_EQ(scratch.read("history.csv"),
            "run,seed,epoch,training_loss,validation_loss\n1,5,1,1.5,2\n1,5,2,1,0.25\n2,6,1,3,\n");
  EXPECT_EQ(scratch.read("predictions.csv"),
            "id,split,label,predicted,probability\n0,train,'=1+1,\"a,\"\"b\"\"\",0.5\n1,test,-2,-2,1\n2,none,"
            ",'=1+1,0.75\n");
}

TEST(Summary, TableShowsADeviationOnlyForSeveralRuns) {
  const std::vector<Scores> runs{{{"epochs", 30}, {"nmi", 0.5}}, {{"epochs", 50}, {"nmi", 0.7}}};
  EXPECT_EQ(score_table(runs), "epochs     40.0    ± 10.0\nnmi         0.6000 ± 0.1000\n");
  EXPECT_EQ(score_table(std::span(runs).first(1)), "epochs     30.0\nnmi         0.5000\n");
}

}  // namespace
}  // namespace metafuse
