// Which of the package's own tools the environment asks for.

export const IS_CHECKING = process.env.OFFLOAD_CHECK === '1';
