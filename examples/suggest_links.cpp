// Learns who knows whom from the edges alone, and suggests new acquaintances.
#include <flashgat/error.h>
#include <flashgat/train.h>

#include <cstdio>

#include "villages.h"

int main() try {
  const flashgat::Dataset data = flashgat::link_dataset(make_villages(1000, /*seed=*/1).graph);
  const flashgat::Trained trained = flashgat::Trainer(data, flashgat::load_recipe("", data)).run();
  for (const flashgat::Figure& figure : flashgat::report(trained.model, data, data.test))
    std::printf("%s %.3f, by chance %.3f\n", figure.name.c_str(), figure.model, figure.constant);

  const flashgat::Predictor predictor(trained.model, data);
  for (const flashgat::Link& link : predictor.top_links(3, std::vector{0, 1}))
    std::printf("%d may know %d (logit %.2f)\n", link.node, link.neighbour, link.logit);
} catch (const flashgat::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
