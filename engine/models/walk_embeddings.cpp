#include "engine/models/walk_embeddings.h"

#include <chrono>
#include <cmath>
#include <numeric>
#include <random>

#include "engine/graph/joined_types.h"
#include "engine/host_random.h"
#include "engine/models/alias_table.h"

namespace metafuse {
namespace {

constexpr float kFirstRate = 0.025F, kLastRate = 0.0001F;
constexpr double kNoiseExponent = 0.75;
constexpr int64_t kTokensPerDraw = 1 << 19;

/// The walks to take, which are drawn again whenever they are needed and never stored.
class WalkCorpus {
 public:
  explicit WalkCorpus(const ModelRequest& request)
      : request_(request),
        backend_(request.run.backend),
        first_tokens_(first_nodes_of(request.graph.host())) {}

  const std::vector<int32_t>& first_tokens() const { return first_tokens_; }

  struct Leg {
    SparseMatrix edges;
    int32_t first_token = 0;
    bool emits = true;
  };

  /// Adds walks that go round the legs, from each node that has an edge on the first.
  void add_cycle(const std::vector<Leg>& legs) {
    const auto first = static_cast<int32_t>(steps_.size());
    for (const Leg& leg : legs) {
      const auto next = static_cast<int32_t>(steps_.size()) + 1;
      steps_.push_back({edges_.emplace_back(backend_, leg.edges).view(), leg.first_token, leg.emits, next});
    }
    steps_.back().next = first;
    const SparseMatrix& edges = legs.front().edges;
    for (int32_t node = 0; node < edges.rows; ++node) {
      if (edges.offsets[node + 1] > edges.offsets[node]) starts_.push_back({node, first});
    }
  }

  WalkEmbeddings embed() {
    const Stage stage(backend_, "skip-gram");
    const int32_t nodes = first_tokens_.back();
    const int32_t width = request_.settings.dim;
    const MatrixBuffer<float> inputs(backend_, nodes, width);
    const MatrixBuffer<float> outputs(backend_, nodes, width);
    request_.check_memory();
    if (starts_.empty())
      throw InputError("{}: there is no edge for a walk to follow; check the edge files",
                       request_.graph.host().name);
    const auto start = std::chrono::steady_clock::now();
    HostRandom random({request_.run.seed, 1}, Purpose::walks);
    std::ranges::shuffle(starts_, random);
    device_steps_ = Buffer<WalkStep>(backend_, steps_);
    device_starts_ = Buffer<WalkStart>(backend_, starts_);
    const std::vector<uint64_t> visits = count_visits();
    train(visits, inputs, outputs);
    backend_.synchronise();
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    const auto tokens = std::accumulate(visits.begin(), visits.end(), uint64_t{0});
    request_.notify(fmt::format("skip-gram: {} tokens in {:.2f} s ({:.0f} a second)", tokens, seconds,
                                static_cast<double>(tokens) / seconds));
    WalkEmbeddings embeddings;
    for (int32_t type = 0; type + 1 < std::ssize(first_tokens_); ++type) {
      const int32_t count = first_tokens_[type + 1] - first_tokens_[type];
      const auto untrained =
          std::count(visits.begin() + first_tokens_[type], visits.begin() + first_tokens_[type + 1], 0);
      if (untrained > 0 && std::ranges::contains(request_.types, type)) {
        request_.warn(fmt::format("{} of {} {} nodes are on no walk, so their walk vectors are zeros",
                                  untrained, count, request_.graph.host().node_types[type].name));
      }
      embeddings[type] = {count, width, download(backend_, inputs.view().slice(first_tokens_[type], count))};
    }
    return embeddings;
  }

 private:
  /// Calls consume(tokens, first walk) on each batch of walks in turn. Many batches are drawn at once,
  /// because one is too few walks to fill a processor.
  template <class Consume>
  void for_each_batch(int64_t batch_walks, View<uint64_t> visits, const Consume& consume) {
    const int32_t length = request_.settings.walk_length;
    const int64_t drawn_walks = batch_walks * ceil_div(kTokensPerDraw, batch_walks * length);
    const MatrixBuffer<int32_t> room(backend_, drawn_walks, length);
    for (int64_t first = 0; first < walk_count(); first += drawn_walks) {
      const Matrix<int32_t> tokens = room.view().slice(0, std::min(drawn_walks, walk_count() - first));
      backend_.run(DrawWalks{device_steps_, device_starts_, first, {request_.run.seed}, tokens, visits});
      for (int64_t row = 0; row < tokens.rows; row += batch_walks) {
        consume(tokens.slice(row, std::min(batch_walks, tokens.rows - row)), first + row);
      }
    }
  }

  int64_t walk_count() const { return std::ssize(starts_) * request_.settings.walks; }

  std::vector<uint64_t> count_visits() {
    const Buffer<uint64_t> visits(backend_, first_tokens_.back());
    for_each_batch(1, visits, [](Matrix<int32_t> /*tokens*/, int64_t /*first_walk*/) {});
    return download(backend_, visits.view());
  }

  void train(const std::vector<uint64_t>& visits, Matrix<float> inputs, Matrix<float> outputs) {
    std::vector<double> weights(visits.size());
    std::ranges::transform(visits, weights.begin(),
                           [](uint64_t count) { return std::pow(count, kNoiseExponent); });
    const Buffer<AliasSlot> noise(backend_, alias_table(weights));
    initialise(visits, inputs);
    // About a token for every four nodes, so that a batch rarely uses a row twice.
    const int64_t batch_tokens = std::clamp<int64_t>(std::ssize(starts_) / 4, 256, 1 << 16);
    for_each_batch(
        ceil_div(batch_tokens, request_.settings.walk_length), {},
        [&](Matrix<int32_t> tokens, int64_t first_walk) {
          const double done = static_cast<double>(first_walk) / static_cast<double>(walk_count());
          const auto rate = static_cast<float>(std::lerp(kFirstRate, kLastRate, done));
          backend_.run(SkipGram{tokens, first_walk, noise, {request_.run.seed}, rate, inputs, outputs});
          request_.advance(done, "skip-gram");
        });
  }

  /// Small random inputs, as in word2vec, but zeros for the nodes that will never be trained.
  void initialise(const std::vector<uint64_t>& visits, Matrix<float> inputs) {
    HostRandom random({request_.run.seed, 1}, Purpose::skip_gram);
    const float bound = 0.5F / static_cast<float>(inputs.columns);
    std::uniform_real_distribution<float> draw(-bound, bound);
    std::vector<float> values(inputs.rows * inputs.columns);
    for (int64_t node = 0; node < inputs.rows; ++node) {
      if (visits[node] > 0)
        std::generate_n(&values[node * inputs.columns], inputs.columns, [&] { return draw(random); });
    }
    upload(backend_, inputs, values);
  }

  const ModelRequest& request_;
  Backend& backend_;
  std::vector<int32_t> first_tokens_;
  std::vector<DeviceCsr> edges_;
  std::vector<WalkStep> steps_;
  std::vector<WalkStart> starts_;
  Buffer<WalkStep> device_steps_;
  Buffer<WalkStart> device_starts_;
};

WalkEmbeddings embed_once(const ModelRequest& request, const std::function<void(WalkCorpus&)>& add_walks) {
  WalkEmbeddings* cache = request.walk_cache;
  if (cache != nullptr && !cache->empty()) return *cache;
  WalkCorpus corpus(request);
  add_walks(corpus);
  return cache != nullptr ? *cache = corpus.embed() : corpus.embed();
}

}  // namespace

WalkEmbeddings deepwalk_embeddings(const ModelRequest& request) {
  return embed_once(
      request, [&](WalkCorpus& corpus) { corpus.add_cycle({{untyped_adjacency(request.graph.host())}}); });
}

WalkEmbeddings metapath_walk_embeddings(const ModelRequest& request, const std::vector<Metapath>& metapaths,
                                        bool ends_only) {
  return embed_once(request, [&](WalkCorpus& corpus) {
    for (const Metapath& metapath : metapaths) {
      std::vector<WalkCorpus::Leg> legs;
      for (size_t hop = 0; hop < metapath.hops.size(); ++hop) {
        const int32_t type = metapath.types[hop];
        legs.push_back({adjacency(request.graph.host(), metapath.hops[hop]), corpus.first_tokens()[type],
                        !ends_only || type == metapath.target()});
      }
      corpus.add_cycle(legs);
    }
  });
}

}  // namespace metafuse
