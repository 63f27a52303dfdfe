// One module for the tests of structs, so that each device compiles it once.
import { registerModule } from 'gpu-offload';

export const SOURCE = `
  enum class Mode : unsigned char { add, multiply };
  namespace geo { struct Box { float low[2]; float3 high; }; }
  struct Job { int n; Mode mode; geo::Box box; const float* x; float* y; };
  struct Node { int value; const Node* next; };
  struct Fork { const Fork* sides[2]; };
  struct Rows { const int* rows[2]; const int** more; int count; };
  struct Padded { char c; double d; };
  struct Large { int cells[9000]; };
  struct alignas(512) Page { int n; };
  union Either { int i; float f; };
  struct Bits { unsigned flags : 3; };
  class Secret { int hidden; public: __device__ int get() const { return hidden; } };
  struct Holder { Either either; int n; };

  __device__ void run(const Job& job) {
    const float by = job.box.low[1] + job.box.high.z;
    for (int i = 0; i < job.n; i++) job.y[i] = job.mode == Mode::add ? job.x[i] + by : job.x[i] * by;
  }
  __global__ void byValue(Job job) { run(job); }
  __global__ void byPointer(const Job* job) { run(*job); }
  __global__ void each(int count, const Job* jobs) { for (int i = 0; i < count; i++) run(jobs[i]); }
  __global__ void change(Job* job) { job->n = 0; }
  __global__ void vectors(float3 f, uchar2 c, double* out) { out[0] = f.x, out[1] = f.z, out[2] = c.y; }
  __global__ void firsts(int count, const float** rows, float* out) {
    for (int i = 0; i < count; i++) out[i] = rows && rows[i] ? rows[i][0] : -1;
  }
  __global__ void mark(int count, int** rows) { for (int i = 0; i < count; i++) rows[i][0] += i + 1; }
  __global__ void rows(Rows r, int* sum) {
    *sum = *r.rows[0] + *r.rows[1];
    for (int i = 0; i < r.count; i++) *sum += *r.more[i];
  }
  __global__ void chain(const Node* node, int* sum) { for (; node; node = node->next) *sum += node->value; }
  __global__ void forks(Fork) {}
  __global__ void page(const Page* page) {}
  __global__ void quads(const float4** rows) {}
  __global__ void bytes(Padded padded, unsigned char* out) { memcpy(out, &padded, sizeof padded); }
  __global__ void large(const Large* large, int* out) { *out = large->cells[8999]; }
  __global__ void raw(Either either, Bits bits, Secret secret, Holder holder, int* out) {
    out[0] = either.i, out[1] = bits.flags, out[2] = secret.get(), out[3] = holder.either.i + holder.n;
  }
  __global__ void rawPointer(const Bits* bits) {}`;

export const module = registerModule({ source: SOURCE, name: 'structs.cu' });
export const kernel = (name) => module.kernel(name);

/** It adds 5 to each element. */
export function jobOf(x, y, n = 2) {
  return { n, mode: 0, box: { low: [1, 2], high: [0, 0, 3] }, x, y };
}
