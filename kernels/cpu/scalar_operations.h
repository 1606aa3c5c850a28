// The schedules that use no vectors, and so are compiled once.
#pragma once

#include "kernels/cpu/context.h"

namespace metafuse::cpu {

void execute(Context& context, const CountReach& op);
void execute(Context& context, const LabelLoss& op);
void execute(Context& context, const DrawNegatives& op);
void execute(Context& context, const DrawWalks& op);
void execute(Context& context, const EndEpoch& op);
void execute(Context& context, const ExclusiveScan& op);
void execute(Context& context, const ListReach& op);
void execute(Context& context, const PlanMessages& op);
void execute(Context& context, const SampleTriples& op);
void execute(Context& context, const Scale& op);
void execute(Context& context, const Transpose& op);

}  // namespace metafuse::cpu
