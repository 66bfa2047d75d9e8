// The survey's forward transforms, out of place, against cuFFT or FFTW.
#include <kiln/algo/fft.hpp>

#include <thread>

#include "../cuda/cufft_plan.hpp"
#include "trial.hpp"

#ifdef KILN_BENCH_FFTW
#include <fftw3.h>
#endif

namespace bench::survey {
namespace {

#ifdef KILN_BENCH_FFTW
/// Planning may overwrite both arrays.
template <class T>
std::function<void()> plan_fftw(const Transform& t, T* in, std::complex<RealOf<T>>* out, int threads,
                                unsigned effort) {
  constexpr double planning_seconds = 2;
  static const bool has_threads = fftw_init_threads() != 0 && fftwf_init_threads() != 0;
  require(has_threads, "FFTW cannot start its threads");
  fftw_plan_with_nthreads(threads);
  fftwf_plan_with_nthreads(threads);
  fftw_set_timelimit(planning_seconds);
  fftwf_set_timelimit(planning_seconds);

  using Complex = RealOf<T>[2];
  const std::vector<int> lengths(t.lengths.begin(), t.lengths.end());
  const auto plan = [&](auto make, auto execute, auto destroy, auto* input,
                        auto... direction) -> std::function<void()> {
    auto* const made =
        make(static_cast<int>(lengths.size()), lengths.data(), static_cast<int>(t.batch), input, nullptr, 1,
             static_cast<int>(product_of(t.lengths)), reinterpret_cast<Complex*>(out), nullptr, 1,
             static_cast<int>(t.results()), direction..., effort);
    require(made != nullptr, "FFTW has no plan");
    return
        [=, owner = std::shared_ptr<std::remove_pointer_t<decltype(made)>>(made, destroy)] { execute(made); };
  };
  if constexpr (std::same_as<T, float>) {
    return plan(fftwf_plan_many_dft_r2c, fftwf_execute, fftwf_destroy_plan, in);
  } else if constexpr (std::same_as<T, double>) {
    return plan(fftw_plan_many_dft_r2c, fftw_execute, fftw_destroy_plan, in);
  } else if constexpr (std::same_as<T, std::complex<float>>) {
    return plan(fftwf_plan_many_dft, fftwf_execute, fftwf_destroy_plan, reinterpret_cast<Complex*>(in),
                FFTW_FORWARD);
  } else {
    return plan(fftw_plan_many_dft, fftw_execute, fftw_destroy_plan, reinterpret_cast<Complex*>(in),
                FFTW_FORWARD);
  }
}
#endif

template <class T>
Trial fft_trial_of(const kiln::Queue& queue, const Shape& shape, [[maybe_unused]] Peers peers) {
  using Complex = std::complex<RealOf<T>>;
  const Transform t = shape.transform();
  const HostInput x = random_input<T>(t.batch * shape.size(), shape.seed);
  Trial trial(queue);
  trial.is_right = [=](const Outputs& y) {
    return is_transform(t, as<T>(*x).data(), as<Complex>(y[0]).data());
  };
  trial.kiln.enqueue =
      [fft = kiln::Fft<RealOf<T>>(queue, t.lengths), in = kiln::Slice<const T>(upload<T>(queue, *x)),
       out = trial.kiln.add_output<Complex>(queue, t.batch * t.results())] { fft.forward(in, out); };
#ifdef KILN_BENCH_FFTW
  if (peers == Peers::host) {
    const auto in = std::make_shared<Bytes>(x->size());
    const auto add = [&](const char* name, int threads, unsigned effort) {
      Contender& peer = trial.peers.emplace_back(name);
      Complex* const out = as_writable<Complex>(peer.add_host_output(t.output_bytes())).data();
      peer.enqueue = [in, execute = plan_fftw(t, as_writable<T>(*in).data(), out, threads, effort)] {
        execute();
      };
    };
    // Measuring can run out of time with a very slow plan, so estimated plans compete too.
    const auto cores = static_cast<int>(std::thread::hardware_concurrency());
    add("FFTW, one thread", 1, FFTW_ESTIMATE);
    add("FFTW, estimated", cores, FFTW_ESTIMATE);
    add("FFTW, measured", cores, FFTW_MEASURE);
    std::ranges::copy(*x, in->begin());
  }
#endif
#ifdef KILN_BENCH_CUDA
  if (peers == Peers::nvidia) {
    Contender& peer = trial.peers.emplace_back("cuFFT");
    peer.enqueue = cuda::plan_cufft(t, cuda::Memory(*x), peer.add_cuda_output(t.output_bytes()));
  }
#endif
  return trial;
}

}  // namespace

Trial fft_trial(const kiln::Queue& queue, const Shape& shape, Peers peers) {
  return with_blas_type(shape.type, [&]<class T>(T) { return fft_trial_of<T>(queue, shape, peers); });
}

}  // namespace bench::survey
