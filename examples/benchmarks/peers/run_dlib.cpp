// One convex solve by dlib: run_dlib PROBLEM ANSWER CACHE_SIZE
// The files are those of exchange.py, and the models those of models.py. It prints the objective F of its result.

#include <dlib/optimization/optimization_oca.h>
#include <dlib/svm/structural_svm_problem.h>

#include <cstdint>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <iomanip>

using Path = std::filesystem::path;
using Vector = dlib::matrix<double, 0, 1>;
constexpr int max_classes = 6;

// The values of a version 1 .npy file, whose type the caller knows.
template <class T> std::vector<T> load(const Path& folder, const std::string& name) {
    const Path path = folder / (name + ".npy");
    std::ifstream file(path, std::ios::binary);
    uint16_t header;
    file.seekg(8).read(reinterpret_cast<char*>(&header), 2).ignore(header);
    std::vector<T> values((std::filesystem::file_size(path) - 10 - header) / sizeof(T));
    file.read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
    return values;
}

// Each class's best h and its score.
struct Best {
    int latents[max_classes] = {};
    float scores[max_classes] = {};

    void offer(int label, int latent, float score) {
        const bool higher = latent == 0 || score > scores[label];
        latents[label] = higher ? latent : latents[label];
        scores[label] = higher ? score : scores[label];
    }
};

// The first of the highest scores, in two loops that vectorise.
template <int count> void offer_all(Best& best, int label, const float* scores) {
    float highest = scores[0];
    int first = count;
#pragma GCC unroll 1
    for (int h = 0; h < count; ++h) highest = std::max(highest, scores[h]);
#pragma GCC unroll 1
    for (int h = 0; h < count; ++h) first = std::min(first, scores[h] == highest ? h : count);
    best.latents[label] = first;
    best.scores[label] = highest;
}

// The sizes are constants, so that the compiler can unroll and vectorise.
struct Stacks {
    static constexpr int classes = 2, angles = 11, lanes = 16, width = 11, length = classes * width;
    std::vector<float> columns, weights;

    // A sample's angles lie side by side, and the last fills the spare lanes.
    explicit Stacks(const Path& folder) {
        const auto vectors = load<float>(folder, "vectors");
        for (size_t first = 0; first < vectors.size(); first += angles * width)
            for (int j = 0; j < width; ++j)
                for (int h = 0; h < lanes; ++h) columns.push_back(vectors[first + std::min(h, angles - 1) * width + j]);
    }

    void adopt(const Vector& w) { weights.assign(w.begin(), w.end()); }

    Best best(long row) const {
        Best best;
        for (int k = 0; k < classes; ++k) {
            float scores[lanes] = {};
            for (int j = 0; j < width; ++j)
#pragma GCC unroll 1
                for (int h = 0; h < lanes; ++h)
                    scores[h] += columns[(row * width + j) * lanes + h] * weights[k * width + j];
            offer_all<lanes>(best, k, scores);
        }
        return best;
    }

    void fill(long row, int label, int latent, double* psi) const {
        for (int j = 0; j < width; ++j) psi[label * width + j] = columns[(row * width + j) * lanes + latent];
    }
};

struct Sequences {
    static constexpr int classes = 2, starts = 48, sixmers = 4096, length = 56;
    std::vector<uint16_t> words;
    std::vector<int8_t> tables;
    std::vector<float> terms;

    explicit Sequences(const Path& folder) : words(load<uint16_t>(folder, "words")), terms(2 * sixmers) {
        const auto values = load<float>(folder, "tables");
        tables.assign(values.begin(), values.end());
    }

    void adopt(const Vector& w) {
        const std::vector<float> weights(w.begin(), w.end());
        for (int word = 0; word < 2 * sixmers; ++word) {
            float term = 0;
            for (int j = 0; j < length; ++j) term += tables[word * length + j] * weights[j];
            terms[word] = term;
        }
    }

    Best best(long row) const {
        const uint16_t *first = &words[row * starts], *second = first + words.size() / 2;
        Best best;
        float scores[starts];
        for (int h = 0; h < starts; ++h) scores[h] = terms[first[h]] + terms[sixmers + second[h]];
        offer_all<starts>(best, 0, scores);
        return best;
    }

    void fill(long row, int label, int latent, double* __restrict psi) const {
        if (label) return;
        const long place = row * starts + latent;
        const int8_t* first = &tables[words[place] * length];
        const int8_t* second = &tables[(sixmers + words[place + words.size() / 2]) * length];
        for (int j = 0; j < length; ++j) psi[j] = first[j] + second[j];
    }
};

struct Windows {
    static constexpr int classes = 6, height = 6, width = 8 * 31, block = height * width, length = classes * block;
    std::vector<float> cells, weights;
    std::vector<int64_t> starts, strides, bounds;

    explicit Windows(const Path& folder)
        : cells(load<float>(folder, "cells")), starts(load<int64_t>(folder, "starts")),
          strides(load<int64_t>(folder, "strides")), bounds(load<int64_t>(folder, "bounds")) {}
    void adopt(const Vector& w) { weights.assign(w.begin(), w.end()); }

    // Two windows meet all six templates at a time, with the twelve sums in vector registers.
    Best best(long row) const {
        typedef float Lanes __attribute__((vector_size(32), aligned(4)));
        const auto lanes = [](const float* values) { return *reinterpret_cast<const Lanes*>(values); };
        Best best;
        for (long first = bounds[row]; first < bounds[row + 1]; first += 2) {
            const long pair[2] = {first, std::min(first + 1, bounds[row + 1] - 1)};
            Lanes sums[2][classes] = {};
            for (int r = 0; r < height; ++r) {
                const float *a = line(pair[0], r), *b = line(pair[1], r);
                for (int j = 0; j < width; j += 8)
                    for (int k = 0; k < classes; ++k) {
                        const Lanes filter = lanes(&weights[k * block + r * width + j]);
                        sums[0][k] += filter * lanes(a + j);
                        sums[1][k] += filter * lanes(b + j);
                    }
            }
            for (int i = 0; i < 2; ++i)
                for (int k = 0; k < classes; ++k) {
                    float score = 0;
                    for (int lane = 0; lane < 8; ++lane) score += sums[i][k][lane];
                    best.offer(k, pair[i] - bounds[row], score);
                }
        }
        return best;
    }

    void fill(long row, int label, int latent, double* psi) const {
        for (int r = 0; r < height; ++r)
            std::copy_n(line(bounds[row] + latent, r), width, psi + label * block + r * width);
    }

    const float* line(long window, int r) const { return &cells[starts[window] + r * strides[window]]; }
};

template <class Model> class Problem : public dlib::structural_svm_problem<Vector> {
  public:
    explicit Problem(const Path& folder)
        : model(folder), labels(load<int64_t>(folder, "labels")), latents(load<int64_t>(folder, "first_latents")) {
        set_c(load<double>(folder, "C")[0]);
        set_epsilon(load<double>(folder, "epsilon")[0]);
    }

    long get_num_dimensions() const override { return Model::length; }
    long get_num_samples() const override { return labels.size(); }

    void get_truth_joint_feature_vector(long row, Vector& psi) const override {
        feature(row, labels[row], latents[row], psi);
    }

    void separation_oracle(long row, const Vector&, double& loss, Vector& psi) const override {
        const Best best = model.best(row);
        const int label = most_violated(best, labels[row]);
        loss = label != labels[row];
        feature(row, label, best.latents[label], psi);
    }

    void solve(const Path& answer) {
        Vector w;
        started = std::clock();
        dlib::oca()(*this, w);
        note(w);
        std::ofstream(answer, std::ios::binary).write(reinterpret_cast<char*>(rows.data()), rows.size() * 8);
        double slacks = 0;
        for (size_t row = 0; row < labels.size(); ++row) {
            const Best best = model.best(row);
            const int label = most_violated(best, labels[row]);
            slacks += (label != labels[row]) + best.scores[label] - best.scores[labels[row]];
        }
        std::cout << std::setprecision(12) << 0.5 * dlib::dot(w, w) + get_c() * slacks / labels.size() << "\n";
    }

  private:
    // dlib's own loop, after the work that all samples share for one w.
    void call_separation_oracle_on_all_samples(const Vector& w, Vector& subgradient, double& losses) const override {
        note(w);
        model.adopt(w);
        Vector psi;
        for (size_t row = 0; row < labels.size(); ++row) {
            double loss;
            separation_oracle_cached(row, w, loss, psi);
            losses += loss;
            dlib::add_to(subgradient, psi);
        }
    }

    static int most_violated(const Best& best, int truth) {
        int worst = truth;
        for (int k = 0; k < Model::classes; ++k)
            if (best.scores[k] + (k != truth) > best.scores[worst] + (worst != truth)) worst = k;
        return worst;
    }

    void feature(long row, int label, int latent, Vector& psi) const {
        psi.set_size(Model::length);
        std::fill_n(&psi(0), Model::length, 0.0);
        model.fill(row, label, latent, &psi(0));
    }

    void note(const Vector& w) const {
        const std::clock_t stopped = std::clock();
        rows.push_back(double(stopped - started) / CLOCKS_PER_SEC);
        rows.insert(rows.end(), w.begin(), w.end());
        started += std::clock() - stopped;
    }

    mutable Model model;
    const std::vector<int64_t> labels, latents;
    mutable std::vector<double> rows;
    mutable std::clock_t started = 0;
};

template <class Model> void run(char** arguments) {
    Problem<Model> problem(arguments[1]);
    problem.set_max_cache_size(std::stoi(arguments[3]));
    problem.solve(arguments[2]);
}

int main(int, char** arguments) {
    const auto has = [&](const char* name) { return std::filesystem::exists(Path(arguments[1]) / name); };
    (has("vectors.npy") ? run<Stacks> : has("words.npy") ? run<Sequences> : run<Windows>)(arguments);
}
