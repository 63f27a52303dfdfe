struct Job {
  const float* x;
  const float* y;
  float* z;
  int n;
  float scale;
};

struct Particle {
  float3 at;
  float mass;
  int id;
  double charge;
};

__global__ void flat(const float* x, const float* y, float* z, int n, float scale) {
  z[n] += scale * (x[n] + y[n]);
}

__global__ void whole(Job job) { job.z[job.n] += job.scale * (job.x[job.n] + job.y[job.n]); }

__global__ void weigh(const Particle* particles, float* total) { *total += particles->mass; }
