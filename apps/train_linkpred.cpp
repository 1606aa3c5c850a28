#include "apps/command_line/trainer_program.h"
#include "engine/experiments/predict_links.h"

int main(int argc, char** argv) {
  return metafuse::run_trainer({"train_linkpred", "Trains a model to predict the links of one relation.",
                                metafuse::Predicts::links, metafuse::predict_links},
                               argc, argv);
}
