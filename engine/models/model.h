// A model turns a graph into embeddings for some of its node types.
#pragma once

#include <memory>

#include "engine/graph/device_graph.h"
#include "engine/graph/node_split.h"
#include "engine/layers/layer.h"
#include "engine/settings.h"

namespace metafuse {

struct MetapathShare {
  std::string metapath;
  float share = 0;
  bool is_diffused = false;  ///< A view with no subgraph, whose name is not a metapath's.
};

class Model {
 public:
  virtual ~Model() = default;

  /// The work that only the parameters decide, which an epoch's validation shares with the next epoch.
  /// It follows every change to them.
  virtual void refresh() {}
  virtual void forward(Mode mode) = 0;
  /// Follows a training pass, once a task has assigned the gradient of every embedding.
  virtual void backward() = 0;

  /// The gradient is empty where the embeddings are fixed.
  virtual Activation embeddings(int32_t type) const = 0;
  /// The node of each of those rows, for a model that leaves some out; empty if row k is node k.
  virtual std::vector<int32_t> embedded_nodes(int32_t /*type*/) const { return {}; }
  /// Whether those rows are only this rank's. Otherwise every rank has the same.
  virtual bool has_own_rows() const { return false; }
  /// Every rank calls it after the last evaluation. The first then goes on alone.
  virtual void end_together() {}
  /// A row for every node, once training is over and an evaluation has run. It lasts until the next call.
  virtual Matrix<const float> all_embeddings(int32_t type) { return embeddings(type).value; }
  /// Whether `embeddings` holds the task's own outputs, such as class scores, so that no linear layer
  /// follows.
  virtual bool gives_outputs() const { return false; }
  /// What `embeddings` holds, for every node, on the terms of all_embeddings.
  virtual Matrix<const float> all_task_inputs(int32_t type) { return all_embeddings(type); }

  /// The metapaths in use, with their weights in the last forward pass.
  virtual std::vector<MetapathShare> metapath_shares() const { return {}; }
};

struct ModelRequest {
  RunContext& run;
  DeviceGraph& graph;
  const Settings& settings;
  std::vector<int32_t> types;  ///< Those to embed, each once.
  Notify notify;
  /// For models that do long work while they are built: reports how far a stage has come,
  std::function<void(double fraction_done, const char* stage)> advance = [](double, const char*) {};
  /// and refuses, before it is touched, memory that was allocated past the limit.
  std::function<void()> check_memory = [] {};
  Notify warn = notify;  ///< For what even --quiet must show.
  NodeSplit labelled;    ///< In a task on nodes, those of types[0] that training and validation look at.
  int32_t outputs = 0;   ///< And its number of classes, or of numbers to predict.
  /// If given, keeps the walks' vectors for the other trials of a search, which would learn the same ones.
  std::map<int32_t, DenseMatrix>* walk_cache = nullptr;
  /// Says which of some alternatives to build. A run tries each, and keeps the best on validation.
  std::function<int32_t(const std::vector<std::string>&)> choose = [](const std::vector<std::string>&) {
    return 0;
  };
};

/// Throws InputError unless the heads divide the width.
void check_heads(const Settings& settings);

/// The built-in models, and then the program's own.
std::vector<std::string> model_names(const Settings& settings);

/// Builds settings.model, and declares its parameters.
std::unique_ptr<Model> make_model(const ModelRequest& request);

}  // namespace metafuse
