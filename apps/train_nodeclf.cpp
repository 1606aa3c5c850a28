#include "apps/command_line/trainer_program.h"
#include "engine/experiments/classify_nodes.h"

int main(int argc, char** argv) {
  return metafuse::run_trainer({"train_nodeclf", "Trains a node classifier on a heterogeneous graph.",
                                metafuse::Predicts::nodes, metafuse::classify_nodes},
                               argc, argv);
}
