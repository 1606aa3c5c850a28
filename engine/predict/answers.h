// The tables that predict writes. Each checks the whole question before it writes a row.
#pragma once

#include <iosfwd>

#include "engine/predict/predictor.h"
#include "engine/predict/question.h"

namespace metafuse {

void write_labels(std::ostream& out, const Predictor& predictor, const Question& question);
void write_embedding_rows(std::ostream& out, const Predictor& predictor, const Question& question);

/// Scores under one relation or, where the model has several and the question names none, the likeliest.
void write_pair_scores(std::ostream& out, const Predictor& predictor, const Question& question);
void write_triple_scores(std::ostream& out, const Predictor& predictor, const Question& question);
void write_top_k(std::ostream& out, const Predictor& predictor, const Question& question);

void write_explanation(std::ostream& out, Predictor& predictor, const Question& question);

/// How many answers or neighbours are listed without --top-k.
inline constexpr int32_t kDefaultTopK = 10;

/// The embedded type that `name` gives to `flag`. It may be empty if there is only one.
int32_t embedded_type(const Predictor& predictor, const std::string& name, const char* flag);

/// The nodes that --id or --ids gives, or all of them. `others` and `remedy` are as for NodeFinder::node.
std::vector<int32_t> asked_nodes(const Predictor& predictor, const NodeType& type, const Question& question,
                                 std::span<const NodeType> others, std::string_view remedy);

/// Throws InputError if --id names a node of which the model can say nothing.
void refuse_blank_id(const Embedded& embedded, int32_t node, const Question& question);

}  // namespace metafuse
