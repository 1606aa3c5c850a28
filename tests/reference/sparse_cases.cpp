#include <numeric>

#include "kernels/aggregate.h"
#include "kernels/max_pool.h"
#include "kernels/scan.h"
#include "kernels/sparse_matmul.h"
#include "kernels/transpose.h"
#include "tests/reference/cases.h"
#include "tests/reference/dense.h"
#include "tests/reference/sparse.h"

namespace metafuse::reference {

void AggregateCase::set_up(Trial& trial) const {
  const Table x = trial.draw(graph.columns, width);
  const Table by_row = row_scale ? trial.draw(1, graph.rows()) : Table();
  const Table by_neighbour = neighbour_scale ? trial.draw(1, graph.columns) : Table();
  const Table by_edge = edge_scale ? trial.draw(1, graph.edge_count()) : Table();
  const Table addend = write == Write::add ? trial.draw(graph.rows(), width) : Table();
  trial.set_forward(Aggregate{.edges = trial.put(graph, layout),
                              .x = trial.put(x),
                              .row_scale = trial.put(by_row.values<float>()),
                              .neighbour_scale = trial.put(by_neighbour.values<float>()),
                              .out = trial.output("out", aggregate(graph, x, by_row, by_neighbour, by_edge),
                                                  roundings_for(graph.largest_degree()), addend),
                              .edge_scale = trial.put(by_edge.values<float>()),
                              .write = write});
}

void MaxPoolCase::set_up(Trial& trial) const {
  const Table x = trial.draw(graph.columns, width);
  const Table d_out = trial.draw(graph.rows(), width);
  const Pooled pooled = max_pool(graph, x);
  const EdgePlan edges = trial.put_plan(graph, 0, layout);
  const MaxPool op{.by_target = edges.by_target,
                   .x = trial.put(x),
                   .out = trial.output("out", pooled.out, 0),
                   .winners = trial.output<int32_t>("winners", pooled.winners, 0)};
  trial.set_forward(op);
  trial.set_backward(
      MaxPoolBackward{.by_source = edges.by_source,
                      .winners = op.winners,
                      .d_out = trial.put(d_out),
                      .d_x = trial.output("d_x", max_pool_backward(pooled.winners, d_out, graph.columns),
                                          roundings_for(transposed(graph).largest_degree()))});
}

void SparseMatMulCase::set_up(Trial& trial) const {
  const Table b = trial.draw(graph.columns, width);
  const Table values = trial.draw(1, graph.edge_count());
  const Table offsets = bias ? trial.draw(1, width) : Table();
  trial.set_forward(
      SparseMatMul{.a = trial.put(graph, {.piece_edges = piece_edges}),
                   .a_values = trial.put(values.values<float>()),
                   .b = trial.put(b),
                   .bias = trial.put(offsets),
                   .out = trial.output("out", with_bias(sparse_product(graph, values, b), offsets),
                                       roundings_for(graph.largest_degree()))});
}

void TransposeCase::set_up(Trial& trial) const {
  const HostCsr expected = transposed(graph);
  trial.set_forward(
      Transpose{.edges = trial.put(graph),
                .offsets = trial.output_list<int64_t>("offsets", Table::list(expected.offsets), 0),
                .neighbours = trial.output_list<int32_t>("neighbours", Table::list(expected.neighbours), 0)});
}

void ScanCase::set_up(Trial& trial) const {
  std::vector<int64_t> values(size);
  for (int64_t& value : values) value = trial.draw_below(bound);
  const ExclusiveScan op{trial.put(values)};
  std::exclusive_scan(values.begin(), values.end(), values.begin(), int64_t{0});
  trial.expect("values", op.values, Table::list(values), 0);
  trial.set_forward(op);
}

void ReachCase::set_up(Trial& trial) const {
  std::vector<Csr> placed;
  placed.reserve(hops.size());
  for (const HostCsr& hop : hops) placed.push_back(trial.put(hop));
  const Reach walk{.hops = trial.keep(placed),
                   .first_row = skip_first,
                   .rows = hops.front().rows() - skip_first - skip_last,
                   .cap = cap,
                   .keep_start = keep_start,
                   .random = random};
  const HostCsr ends = cap > 0 ? sampled_reach(hops, walk) : reach(hops, walk.first_row, walk.rows);
  Table counts(1, walk.rows);
  for (int32_t row = 0; row < walk.rows; ++row) counts[row] = static_cast<double>(ends.row(row).size());
  trial.set_forward(CountReach{.reach = walk, .counts = trial.output_list<int64_t>("counts", counts, 0)});
  trial.set_backward(
      ListReach{.reach = walk,
                .offsets = trial.put(ends.offsets),
                .neighbours = trial.output_list<int32_t>("neighbours", Table::list(ends.neighbours), 0)});
}

}  // namespace metafuse::reference
