// The table of instructions. Each part becomes a module, for the least GPU that runs all of it.
import { BIT_FORMS } from './bit-forms.js';
import { COMPARISON_FORMS } from './comparison-forms.js';
import { FLOAT_CONVERSION_FORMS, INTEGER_CONVERSION_FORMS } from './conversion-forms.js';
import { FLOAT_FORMS, HALF_FORMS } from './float-forms.js';
import { INTEGER_FORMS } from './integer-forms.js';
import { kernelsFor } from './kernels.js';

const FAMILIES = {
  'integer arithmetic': INTEGER_FORMS,
  'logic and bits': BIT_FORMS,
  'float arithmetic': FLOAT_FORMS,
  'arithmetic on halves': HALF_FORMS,
  comparisons: COMPARISON_FORMS,
  'integer conversions': INTEGER_CONVERSION_FORMS,
  'float conversions': FLOAT_CONVERSION_FORMS,
};

const part = (name, sm, forms) => ({
  name,
  sm,
  kernels: kernelsFor(forms.filter((form) => form.sm === sm)),
});

export const PARTS = [
  ...Object.entries(FAMILIES).map(([name, forms]) => part(name, 75, forms)),
  ...[80, 86, 89, 90].map((sm) => part(`what sm_${sm} added`, sm, Object.values(FAMILIES).flat())),
];
