// Processes by MPI. It is a module of its own, so that a run without mpirun needs no MPI library.
#include <mpi.h>

#include <algorithm>
#include <climits>
#include <stdexcept>
#include <vector>

#include "kernels/devices.h"

namespace metafuse {
namespace {

void check(int status) {
  if (status == MPI_SUCCESS) return;
  std::string text(MPI_MAX_ERROR_STRING, ' ');
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw std::runtime_error("MPI: " + text.substr(0, length));
}

int counted(int64_t size) {
  if (size > INT_MAX) throw std::runtime_error("MPI cannot carry 2^31 values at once; lower --dim");
  return static_cast<int>(size);
}

Processes::Place place_in(MPI_Comm group) {
  Processes::Place place;
  check(MPI_Comm_rank(group, &place.rank));
  check(MPI_Comm_size(group, &place.count));
  return place;
}

class MpiProcesses final : public Processes {
 public:
  MpiProcesses() {
    int provided = 0;
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
    check(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    in_job_ = place_in(MPI_COMM_WORLD);
    MPI_Comm machine = MPI_COMM_NULL;
    check(MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine));
    on_machine_ = place_in(machine);
    check(MPI_Comm_free(&machine));
  }

  Place in_job() const override { return in_job_; }
  Place on_machine() const override { return on_machine_; }

  void sum(View<float> values) override {
    check(MPI_Allreduce(MPI_IN_PLACE, values.data, counted(values.size), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD));
  }

  void gather(View<float> values, std::span<const int64_t> starts) override {
    cut(starts);
    check(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_FLOAT, values.data, sizes_.data(), firsts_.data(), MPI_FLOAT,
                         MPI_COMM_WORLD));
  }

  void scatter_sums(View<float> values, std::span<const int64_t> starts) override {
    cut(starts);
    const int size = sizes_[in_job_.rank];
    own_sums_.resize(std::max<size_t>(own_sums_.size(), size + 1));
    check(
        MPI_Reduce_scatter(values.data, own_sums_.data(), sizes_.data(), MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD));
    std::copy_n(own_sums_.data(), size, values.data + starts[in_job_.rank]);
  }

  void sum_counts(std::span<int64_t> counts) override {
    check(MPI_Allreduce(MPI_IN_PLACE, counts.data(), counted(std::ssize(counts)), MPI_INT64_T, MPI_SUM,
                        MPI_COMM_WORLD));
  }

  void broadcast(std::span<std::byte> bytes) override {
    check(MPI_Bcast(bytes.data(), counted(std::ssize(bytes)), MPI_BYTE, 0, MPI_COMM_WORLD));
  }

  void leave(int exit_status) override {
    exit_status == 0 ? MPI_Finalize() : MPI_Abort(MPI_COMM_WORLD, exit_status);
  }

 private:
  void cut(std::span<const int64_t> starts) {
    firsts_.resize(in_job_.count);
    sizes_.resize(in_job_.count);
    for (int rank = 0; rank < in_job_.count; ++rank) {
      firsts_[rank] = counted(starts[rank]);
      sizes_[rank] = counted(starts[rank + 1]) - firsts_[rank];
    }
  }

  Place in_job_, on_machine_;
  std::vector<int> firsts_, sizes_;
  std::vector<float> own_sums_;
};

}  // namespace
}  // namespace metafuse

extern "C" void metafuse::metafuse_join_processes(std::shared_ptr<Processes>* joined) {
  *joined = std::make_shared<MpiProcesses>();
}
