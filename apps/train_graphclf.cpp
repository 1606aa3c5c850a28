#include "apps/command_line/trainer_program.h"
#include "engine/experiments/classify_graphs.h"

int main(int argc, char** argv) {
  return metafuse::run_trainer(
      {"train_graphclf", "Classification and regression of whole graphs, under cross-validation",
       metafuse::Predicts::graphs, metafuse::classify_graphs},
      argc, argv);
}
